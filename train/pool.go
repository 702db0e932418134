package train

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/plancache"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// pool takes the steps of a fit whose rows are shared among ranks. Each rank stores the gradients of
// its part of the batch in one block, one sum over the ranks completes them, and each makes the same update.
type pool[T graph.Float] struct {
	*fit[T]
	parts   plancache.Cache[batchPart, graph.Function[T]]
	update  *graph.Function[T]
	block   []T             // the signals, then the gradients
	learns  map[string]bool // the parameters that are not frozen
	buffers []string        // those that training updates
	shared  *sharedBatch[T] // set if the network compares the rows of a batch

	wantsToStop, mustStop bool
}

// The signals ride along with the gradients, so that a step needs no second sum.
const (
	lossSignal = iota
	stopSignal
	signals
)

// stepsPerVote bounds the delay of an interruption where the sums take longer than the steps.
const stepsPerVote = 8

func gradientState(b *graph.Builder, param *gorgonia.Node) *gorgonia.Node {
	return b.State("(gradient) "+param.Name(), param.Shape()...)
}

func newPool[T graph.Float](f *fit[T]) (p *pool[T], err error) {
	p = &pool[T]{fit: f, learns: map[string]bool{}}
	usualRows := max(f.leastRows, f.batch*len(f.trained.rows)/f.trained.total)
	network, _, _ := p.declareLoss(usualRows)
	if network.Err() != nil {
		return nil, network.Err()
	}
	for _, buffer := range network.Buffers() {
		if network.Updates(buffer) {
			p.buffers = append(p.buffers, buffer.Name())
		}
	}
	if len(p.buffers) > 0 || f.leastRows > 1 {
		p.shared, usualRows = &sharedBatch[T]{}, f.batch/p.groups(f.batch)
	}
	b := graph.NewBuilder(f.store.Params, graph.Training)
	var grads gorgonia.Nodes
	for _, param := range network.Params() {
		grads = append(grads, gradientState(b, b.Param(param.Name(), nil, param.Shape()...)))
	}
	pooled, rate := gorgonia.Nodes{b.State("(signals)", signals)}, f.declareRate(b)
	next := optim.DeclareUpdate(b, f.settings.Optimizer, rate, grads)
	if b.Err() != nil {
		return nil, b.Err()
	}
	for i, param := range b.Params() {
		if next[i] != param {
			p.learns[param.Name()], pooled = true, append(pooled, grads[i])
		}
	}
	p.block = f.store.Block(pooled)
	if p.update, err = f.compileUpdate(b, nil, rate, next); err != nil {
		return nil, err
	}
	f.last = p.update
	_, err = p.part(usualRows, f.batch) // so that the store has every variable
	return p, err
}

// part compiles what some rows add to the loss of their batch, and to its gradients.
func (p *pool[T]) part(rows, batchRows int) (f *graph.Function[T], err error) {
	if f = p.parts.Get(batchPart{rows, batchRows}); f != nil {
		return f, nil
	}
	b, inputs, loss := p.declareLoss(rows)
	loss = b.Scale(float64(rows)/float64(batchRows), loss)
	if b.Err() != nil {
		return nil, b.Err()
	}
	grads, err := graph.Grad(loss, b.Params()...)
	if err != nil {
		return nil, err
	}
	for i, param := range b.Params() {
		if p.learns[param.Name()] {
			b.Update(gradientState(b.Builder, param), grads[i])
		}
	}
	f, err = p.store.Compile(b.Builder, inputs, gorgonia.Nodes{loss})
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
		clear(p.block)
		return nil
	}
	f, err := p.part(len(s.rows), len(batch))
	if err != nil {
		return err
	}
	p.store.Seek(p.before.Steps+p.progress.Step, s.before, len(s.rows))
	if err := f.Run(s.rows, s.x, s.y, s.weights); err != nil {
		return err
	}
	p.block[lossSignal] = f.Scalar(0)
	return nil
}

// step is [Trainer.Step] for a batch from [stretch.shuffle].
func (p *pool[T]) step(batch []int) (loss T, err error) {
	if err := p.computeShare(batch); err != nil {
		return 0, err
	}
	if p.block[stopSignal] = 0; p.wantsToStop {
		p.block[stopSignal] = 1
	}
	if err := ranks.Sum(p.team, p.block); err != nil {
		return 0, err
	}
	p.mustStop = p.block[stopSignal] > 0
	p.store.Seek(p.before.Steps+p.progress.Step, 0, 0)
	return p.block[lossSignal], p.update.Run(nil)
}

// vote reports whether any rank wanted to stop at the vote before, so that all stop at one step.
func (p *pool[T]) vote(wantsToStop bool) bool {
	p.wantsToStop = wantsToStop
	return p.mustStop
}

// batchPart is the size of a step: its own rows, and those of the batch that all ranks share.
type batchPart struct{ rows, batchRows int }
