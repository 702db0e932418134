package train

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// gradientSum takes a step in parts. Each part, on any rank, leaves its gradients in one block; one sum over the
// ranks completes them; and then every rank makes the same update.
type gradientSum[T graph.Float] struct {
	descent *descent[T]

	// If it accumulates, a rank may have several parts. Each is weighted by its examples, and the update divides
	// by their total. Otherwise a rank has one, which is weighted by its share and need not be added to anything.
	accumulates bool

	update  *graph.Function[T]
	block   []T             // the signals, then the gradients
	learns  map[string]bool // the parameters that are not frozen
	buffers []string        // those that training updates
	scale   [1]T            // of the gradients
}

// The signals are numbers that are summed in one block with the gradients, so that a step needs no second sum.
const (
	stopSignal = iota
	examplesSignal
	lossSignal // which the terms follow
)

func gradientState(b *graph.Builder, param *gorgonia.Node) *gorgonia.Node {
	return b.State("(gradient) "+param.Name(), param.Shape()...)
}

// prepare lays out the block and compiles the update, for a loss that has been declared at any size.
func (g *gradientSum[T]) prepare(network *graph.Builder, loss *gorgonia.Node) (err error) {
	d := g.descent
	figures, learners := d.declareFigures(network, loss), d.learners(network)
	if network.Err() != nil {
		return network.Err()
	}
	g.buffers, g.learns = nil, map[string]bool{}
	for _, buffer := range network.Buffers() {
		if network.Updates(buffer) {
			g.buffers = append(g.buffers, buffer.Name())
		}
	}
	b := graph.NewBuilder(d.store.Params, graph.Training)
	scale := b.Input("(scale)")
	var sums, grads gorgonia.Nodes
	for _, param := range learners {
		grad := gradientState(b, b.Param(param.Name(), nil, param.Shape()...))
		sums = append(sums, grad)
		if g.accumulates {
			grad = b.Mul(scale, grad)
		}
		grads = append(grads, grad)
	}
	pooled := gorgonia.Nodes{b.State("(signals)", lossSignal+len(figures))}
	next := optim.DeclareUpdate(b, d.optimizer, d.declareRate(b), grads)
	changes := d.declareChanges(b, b.Params(), next)
	if b.Err() != nil {
		return b.Err()
	}
	for i, param := range b.Params() {
		if next[i] != param {
			g.learns[param.Name()] = true
			pooled = append(pooled, sums[i])
		}
	}
	g.block = d.store.Block(pooled)
	g.update, err = d.store.Compile(b, gorgonia.Nodes{scale}, changes)
	return err
}

// declarePart declares what weight·loss adds to the gradients, and returns the weighted figures.
func (g *gradientSum[T]) declarePart(b *graph.Builder, loss *gorgonia.Node, weight float64) gorgonia.Nodes {
	figures := g.descent.declareFigures(b, loss)
	for i := range figures {
		figures[i] = b.Scale(weight, figures[i])
	}
	var params gorgonia.Nodes
	for _, param := range b.Params() {
		if g.learns[param.Name()] {
			params = append(params, param)
		}
	}
	grads, err := graph.Grad(figures[0], params...)
	b.Do(nil, err)
	for i, grad := range grads {
		sum := gradientState(b, params[i])
		if g.accumulates {
			grad = b.Add(sum, grad)
		}
		b.Update(sum, grad)
	}
	return figures
}

// begin comes before a rank's parts of a step.
func (g *gradientSum[T]) begin(parts int) {
	if g.accumulates || parts == 0 {
		clear(g.block)
	} else {
		clear(g.block[:lossSignal+1+len(g.descent.terms)])
	}
}

// add follows the run of a part.
func (g *gradientSum[T]) add(part *graph.Function[T], examples int) {
	g.block[examplesSignal] += T(examples)
	for i := range part.Outputs() {
		g.block[lossSignal+i] += part.Scalar(i)
	}
}

// finish sums the block over the ranks, and updates the parameters.
func (g *gradientSum[T]) finish(team *ranks.Team) (outcome, error) {
	if err := ranks.Sum(team, g.block); err != nil {
		return outcome{}, err
	}
	total, d := T(1), g.descent
	if g.accumulates {
		total = g.block[examplesSignal]
	}
	g.scale[0] = 1 / total
	if err := g.update.Run(nil, g.scale[:]); err != nil {
		return outcome{}, err
	}
	for i := range d.terms {
		d.termValues[i] = float64(g.block[lossSignal+1+i] / total)
	}
	return outcome{int(g.block[examplesSignal]), float64(g.block[lossSignal] / total), d.termValues, largestOutput(g.update, 0)}, nil
}

// averageBuffers gives every rank the mean of the running statistics of the ranks that have worked.
func (g *gradientSum[T]) averageBuffers(team *ranks.Team, hasWorked bool, workers int) error {
	if team == nil {
		return nil
	}
	var all []T
	var sizes []int
	for _, name := range g.buffers {
		values := g.descent.store.Get(name)
		all = append(all, values...)
		sizes = append(sizes, len(values))
	}
	for i := range all {
		all[i] /= T(workers)
	}
	if !hasWorked {
		clear(all)
	}
	if err := ranks.Sum(team, all); err != nil {
		return err
	}
	for i, name := range g.buffers {
		if err := g.descent.store.Set(name, all[:sizes[i]]...); err != nil {
			return err
		}
		all = all[sizes[i]:]
	}
	return nil
}
