package compile

import "slices"

// schedule writes the code for a phase. A chain is one part, which takes its share of the stages back
// to back, and each block of a large stage is another. No sum is ever cut, so the results are the
// same for any number of threads.
func (p *Plan[T]) schedule(ph phase) *step {
	chains := make([]chain[T], ph.chains)
	blocks := make([][][]func(), ph.threads)
	for _, s := range ph.stages {
		regions := s.cut(p.target, ph)
		for i, r := range regions {
			cost := s.cost(p.target) / len(regions)
			if s.split == inBlocks && ph.threads > 1 {
				var block chain[T]
				p.extend(&block, s, r, cost)
				thread := i * ph.threads / len(regions)
				blocks[thread] = append(blocks[thread], block.calls)
			} else {
				p.extend(&chains[i*ph.chains/len(regions)], s, r, cost)
			}
		}
	}
	for i, c := range slices.Backward(chains) {
		if thread := i * ph.threads / ph.chains; c.calls != nil {
			blocks[thread] = slices.Insert(blocks[thread], 0, c.calls)
		}
	}
	return newStep(blocks)
}

// chain is calls to be made in order.
type chain[T Float] struct {
	calls  []func()
	writer *writer[T] // of the last call, if that is a kernel program
	cost   int        // of the last call
}

func (p *Plan[T]) extend(c *chain[T], s *stage, r region, cost int) {
	if s.runsInGo() {
		c.calls, c.writer = append(c.calls, p.plainLoop(s.head, r.rows)), nil
		return
	}
	if c.cost += cost; c.writer == nil || c.cost > longestCall {
		c.writer, c.cost = newWriter(p.mem, p.target), cost
		c.calls = append(c.calls, c.writer.program.Run)
	}
	c.writer.write(s, r)
}
