package train

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// pool takes the steps of a fit whose rows are shared among ranks. Each rank stores the gradients of
// its part of the batch in one block, one sum over the ranks completes them, and each makes the same update.
type pool[T graph.Float] struct {
	*fit[T]
	parts   planCache[T]
	update  *graph.Function[T]
	block   []T             // the signals, then the gradients
	learns  map[string]bool // the parameters that are not frozen
	buffers []string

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
		p.buffers = append(p.buffers, buffer.Name())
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
	if f = p.parts.get(batchPart{rows, batchRows}); f != nil {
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
		p.parts.put(batchPart{rows, batchRows}, f)
	}
	return f, err
}

// step is [Trainer.Step] for a batch from [stretch.shuffle]. It also returns this rank's rows of it.
func (p *pool[T]) step(batch []int) (own []int, loss T, err error) {
	from, to := 0, len(batch)
	for from < to && batch[from] == earlierRow {
		from++
	}
	for from < to && batch[to-1] == laterRow {
		to--
	}
	own = batch[from:to]
	if len(own) < p.leastRows { // a row that is alone on its rank sits this step out
		own = nil
		clear(p.block)
	} else {
		f, err := p.part(len(own), len(batch))
		if err != nil {
			return nil, 0, err
		}
		p.store.Seek(p.before.Steps+p.progress.Step, from, len(own))
		if p.block[lossSignal], err = p.Trainer.run(f, own); err != nil {
			return nil, 0, err
		}
	}
	if p.block[stopSignal] = 0; p.wantsToStop {
		p.block[stopSignal] = 1
	}
	if err := ranks.Sum(p.team, p.block); err != nil {
		return nil, 0, err
	}
	p.mustStop = p.block[stopSignal] > 0
	p.store.Seek(p.before.Steps+p.progress.Step, 0, 0)
	return own, p.block[lossSignal], p.update.Run(nil)
}

// vote reports whether any rank wanted to stop at the vote before, so that all stop at one step.
func (p *pool[T]) vote(wantsToStop bool) bool {
	p.wantsToStop = wantsToStop
	return p.mustStop
}

// averageBuffers gives every rank the same running statistics, in proportion to the ranks' rows.
func (p *pool[T]) averageBuffers() error {
	for _, name := range p.buffers {
		values := p.store.Get(name)
		for i := range values {
			values[i] *= T(len(p.trained.rows)) / T(p.trained.total)
		}
		if err := ranks.Sum(p.team, values); err != nil {
			return err
		}
		if err := p.store.Set(name, values...); err != nil && values != nil { // nil if nothing uses it
			return err
		}
	}
	return nil
}
