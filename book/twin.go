package book

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// twin is a copy of the user's cost in a graph of its own. Differentiating and running a graph
// both change it, so each method gets a twin and the original is only read.
type twin struct {
	*graph.Builder
	store  *graph.Params
	cost   *gorgonia.Node
	nodes  map[*gorgonia.Node]*gorgonia.Node // for each node that the user named
	others gorgonia.Nodes                    // the rest of the original
}

// newTwin copies g's cost. Its named inputs are all zeros until set.
func (g Graph) newTwin() (*twin, error) {
	store := graph.NewParams[float64](0)
	if g.isFloat32() {
		store = graph.NewParams[float32](0)
	}
	t := &twin{Builder: graph.NewBuilder(store, graph.Training), store: store, nodes: map[*gorgonia.Node]*gorgonia.Node{}}
	for i, n := range g.named() {
		t.nodes[n] = t.Param(twinName(i), nil, twinShape(n)...)
	}
	t.cost, t.others = g.copyCost(t.Builder, t.nodes)
	return t, t.Err()
}

func (g Graph) isFloat32() bool { return g.Cost.Dtype() == tensor.Float32 }

// twinName numbers the nodes, since the user's names need not be unique.
func twinName(i int) string { return strconv.Itoa(i) }

// twinShape is n's shape, except that a parameter cannot be a scalar.
func twinShape(n *gorgonia.Node) []int {
	if n.Dims() == 0 {
		return []int{1}
	}
	return slices.Clone(n.Shape())
}

// copyCost declares g's cost in b, over the given stand-ins for its named nodes.
func (g Graph) copyCost(b *graph.Builder, standIns map[*gorgonia.Node]*gorgonia.Node) (cost *gorgonia.Node, others gorgonia.Nodes) {
	used := map[*gorgonia.Node]bool{}
	cost = b.Copy(g.Cost, func(n *gorgonia.Node) *gorgonia.Node {
		if used[n] = true; standIns[n] != nil {
			return b.Reshape(standIns[n], n.Shape()...)
		}
		others = append(others, n)
		return nil
	})
	for _, n := range g.named() {
		if !used[n] {
			return b.Failf("the cost does not depend on %s", describe(n)), nil
		}
	}
	return cost, others
}

func (t *twin) set(values numbers) error {
	for n, standIn := range t.nodes {
		if err := t.store.Set(standIn.Name(), values[n], standIn.Shape()...); err != nil {
			return fmt.Errorf("%s: %w", describe(n), err)
		}
	}
	return nil
}
