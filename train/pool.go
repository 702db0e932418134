package train

import (
	"context"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/plancache"
)

// pool is the [stepper] of a fit whose rows are shared among ranks. Each rank works on its part of a batch.
type pool[T graph.Float] struct {
	*fit[T]
	sum    gradientSum[T]
	parts  plancache.Cache[batchPart, graph.Function[T]]
	shared *sharedBatch[T] // set if the network compares the rows of a batch

	wantsToStop, mustStop bool
}

// stepsPerVote bounds the delay of an interruption where the sums take longer than the steps.
const stepsPerVote = 8

func newPool[T graph.Float](f *fit[T]) (*pool[T], error) {
	p := &pool[T]{fit: f, sum: gradientSum[T]{descent: f.loop.descent}}
	f.stepsPerCheck = min(f.stepsPerCheck, stepsPerVote)
	usualRows := max(f.leastRows, f.batch*len(f.trained.rows)/f.trained.total)
	network, _, loss := p.declareLoss(usualRows)
	if err := p.sum.prepare(network.Builder, loss); err != nil {
		return nil, err
	}
	if len(p.sum.buffers) > 0 || f.leastRows > 1 {
		p.shared, usualRows = &sharedBatch[T]{}, f.batch/p.groups(f.batch)
	}
	_, err := p.part(usualRows, f.batch) // so that the store has every variable
	return p, err
}

// part compiles what some rows add to the loss of their batch, and to its gradients.
func (p *pool[T]) part(rows, batchRows int) (*graph.Function[T], error) {
	if f := p.parts.Get(batchPart{rows, batchRows}); f != nil {
		return f, nil
	}
	b, inputs, loss := p.declareLoss(rows)
	f, err := p.store.Compile(b.Builder, inputs, p.sum.declarePart(b.Builder, loss, float64(rows)/float64(batchRows)))
	if err == nil {
		p.parts.Put(batchPart{rows, batchRows}, f, rows)
	}
	return f, err
}

// share is the rows of a batch that one rank works on, and the tables that they lie in.
type share[T graph.Float] struct {
	rows          []int
	before        int // how many rows of the batch the earlier ranks have
	x, y, weights []T
}

// ownShare picks this rank's rows from a batch.
func (p *pool[T]) ownShare(batch []int) share[T] {
	from, to := 0, len(batch)
	for from < to && batch[from] == earlierRow {
		from++
	}
	for from < to && batch[to-1] == laterRow {
		to--
	}
	return share[T]{rows: batch[from:to], before: from, x: p.x.Values, y: p.y.Values, weights: p.weights}
}

// computeShare fills the block with this rank's terms of the loss and the gradients.
func (p *pool[T]) computeShare(batch []int) (err error) {
	var s share[T]
	if p.shared == nil {
		s = p.ownShare(batch)
	} else if s, err = p.regroup(batch); err != nil {
		return err
	}
	if len(s.rows) == 0 {
		p.sum.begin(0)
		return nil
	}
	f, err := p.part(len(s.rows), len(batch))
	if err != nil {
		return err
	}
	p.store.Seek(p.before.Steps+p.progress.Step, s.before, len(s.rows))
	p.sum.begin(1)
	if err := f.Run(s.rows, s.x, s.y, s.weights); err != nil {
		return err
	}
	p.sum.add(f, len(s.rows))
	return nil
}

func (p *pool[T]) step(context.Context) (outcome, error) {
	if err := p.computeShare(p.nextBatch()); err != nil {
		return outcome{}, err
	}
	if p.wantsToStop {
		p.sum.block[stopSignal] = 1
	}
	p.store.Seek(p.before.Steps+p.progress.Step, 0, 0)
	o, err := p.sum.finish(p.team)
	p.mustStop = p.sum.block[stopSignal] > 0
	o.examples = len(p.nextBatch()) // which a float32 might have rounded
	return o, err
}

func (p *pool[T]) endEpoch(epoch Epoch) error {
	groups := p.groups(p.batch)
	if err := p.sum.averageBuffers(p.team, p.team.Rank() < groups, groups); err != nil {
		return err
	}
	return p.fit.endEpoch(epoch)
}

// restore has no step to compile first, since a pool has declared its variables.
func (p *pool[T]) restore(state savedFit, tensors map[string]modelfile.Tensor) error {
	p.joinLastBatchBelow(min(state.JoinsBelow, p.batch))
	return p.restoreTable(state, tensors)
}

// vote reports whether any rank wanted to stop at the vote before, so that all stop at one step.
func (p *pool[T]) vote(wantsToStop bool) bool {
	p.wantsToStop = wantsToStop
	return p.mustStop
}

// batchPart is the size of a step: its own rows, and those of the batch that all ranks share.
type batchPart struct{ rows, batchRows int }
