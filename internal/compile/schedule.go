package compile

import "github.com/xigua-nn/xigua/internal/ir"

// schedule writes the code for a phase. A thread's share of the small stages is one part, which
// runs them back to back, and each block of a large stage is another. No sum is ever cut, so the
// results are the same for any number of threads.
func (p *Plan[T]) schedule(ph phase) *step {
	chains := make([]chain[T], ph.threads)
	blocks := make([][][]func(), ph.threads)
	for _, s := range ph.stages {
		for thread, regions := range s.cut(p.target, ph.threads) {
			for _, r := range regions {
				if s.split == inBlocks && ph.threads > 1 {
					var block chain[T]
					p.extend(&block, s, r, longestCall)
					blocks[thread] = append(blocks[thread], block.calls)
				} else {
					p.extend(&chains[thread], s, r, s.cost(p.target)/ph.threads/len(regions))
				}
			}
		}
	}
	for thread, c := range chains {
		if c.calls != nil {
			blocks[thread] = append([][]func(){c.calls}, blocks[thread]...)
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
		call := p.gather
		if s.head.Op != ir.Input {
			call = p.plainLoop
		}
		c.calls, c.writer = append(c.calls, call(s.head, r.rows)), nil
		return
	}
	if c.cost += cost; c.writer == nil || c.cost > longestCall {
		c.writer, c.cost = newWriter(p.mem, p.target), cost
		c.calls = append(c.calls, c.writer.program.Run)
	}
	c.writer.write(s, r)
}
