package compile

import "slices"

// schedule writes the code for a phase. A chain is one part, which takes its share of the stages back
// to back, and each block of a large stage is another. No sum is shared out, so the results are the
// same for any number of threads.
func (p *Plan[T]) schedule(ph phase) (*step, error) {
	if s := ph.stages[0]; s.isLoop() {
		p.runsGoCode = true // which copies its states in Go
		l, err := p.newLoop(s)
		return &step{loop: l}, err
	}
	chains := make([][]piece, ph.chains)
	blocks := make([][][]func(), ph.threads)
	for _, s := range ph.stages {
		regions := s.cut(p.target, ph)
		cost := s.cost(p.target) / len(regions)
		for i, r := range regions {
			if s.split == inBlocks && ph.threads > 1 {
				thread := i * ph.threads / len(regions)
				blocks[thread] = append(blocks[thread], p.callsFor(inSlabs(s, r, cost, p.target)...))
			} else {
				chain := i * ph.chains / len(regions)
				chains[chain] = append(chains[chain], inSlabs(s, r, cost, p.target)...)
			}
		}
	}
	for i, chain := range slices.Backward(chains) {
		if thread := i * ph.threads / ph.chains; chain != nil {
			blocks[thread] = slices.Insert(blocks[thread], 0, p.callsFor(chain...))
		}
	}
	return newStep(blocks), nil
}

// piece is a region of a stage.
type piece struct {
	stage *stage
	region
	terms interval // of a deep product
	cost  int
}

// callsFor returns the calls that do the pieces in order. Those that have kernels join in programs.
func (p *Plan[T]) callsFor(pieces ...piece) (calls []func()) {
	for len(pieces) > 0 {
		if first := pieces[0]; first.stage.runsInGo() {
			p.runsGoCode = true
			calls, pieces = append(calls, p.goCode(first.stage.head, first.rows)), pieces[1:]
			continue
		}
		count, cost := 1, pieces[0].cost
		for count < len(pieces) && !pieces[count].stage.runsInGo() && cost+pieces[count].cost <= longestCall {
			count, cost = count+1, cost+pieces[count].cost
		}
		program := p.writer.programFor(pieces[:count])
		if p.within != nil {
			calls = append(calls, p.within.follow(program))
		} else {
			calls = append(calls, program.Run)
		}
		pieces = pieces[count:]
	}
	return calls
}
