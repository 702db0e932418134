package translate

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// distributions names the kinds of gorgonia's random nodes, in its order.
var distributions = [...]string{"uniform", "gaussian", "binomial"}

// FreshRandom declares in g a node like model, a random node of another graph. Gorgonia tells
// random nodes apart by shape and name alone, so it gets a name that no other has.
func FreshRandom(g *gorgonia.ExprGraph, model *gorgonia.Node) (*gorgonia.Node, error) {
	if _, err := samplerFor(model); err != nil {
		return nil, err
	}
	name := fmt.Sprintf("(%s %d)", distributionOf(model), len(g.AllNodes()))
	return gorgonia.NewUniqueNode(gorgonia.WithType(model.Type()), gorgonia.WithOp(model.Op()), gorgonia.In(g),
		gorgonia.WithShape(model.Shape()...), gorgonia.WithName(name)), nil
}

func distributionOf(n *gorgonia.Node) string {
	return distributions[FieldsOf(n).named("which").Uint()]
}

func random(s site, _ []*ir.Node) *ir.Node {
	sample, err := samplerFor(s.node)
	if err != nil {
		s.refuse("%v", err)
	}
	return s.draw(func(key func() (uint64, int)) *ir.Function {
		source := rand.NewPCG(0, 0)
		generator := rand.New(source)
		return ir.OnFloats("draw", func(numbers []float64, _ [][]float64) error {
			k, first := key()
			source.Seed(k, k+uint64(first)) // streams with the same low half would be alike
			for i := range numbers {
				numbers[i] = sample(generator)
			}
			return nil
		})
	})
}

// samplerFor returns a function that draws one element of a random node.
func samplerFor(n *gorgonia.Node) (func(*rand.Rand) float64, error) {
	a, b := FieldsOf(n).get("a").(float64), FieldsOf(n).get("b").(float64)
	switch kind, finite := distributionOf(n), math.Abs(a)+math.Abs(b) <= math.MaxFloat64; {
	case !IsFloat(n.Dtype()):
		return nil, fmt.Errorf("a random node must be float32 or float64, not %v", n.Dtype())
	case finite && kind == "uniform" && a <= b:
		highest := math.Nextafter(b, a) // rounding must not reach b
		if n.Dtype() == tensor.Float32 {
			highest = float64(math.Nextafter32(float32(b), float32(a)))
		}
		return func(source *rand.Rand) float64 { return min(a+(b-a)*source.Float64(), highest) }, nil
	case finite && kind == "gaussian" && b >= 0:
		return func(source *rand.Rand) float64 { return a + b*source.NormFloat64() }, nil
	case finite && kind == "binomial" && a >= 0 && b >= 0 && b <= 1:
		return func(source *rand.Rand) float64 { return distuv.Binomial{N: math.Trunc(a), P: b, Src: source}.Rand() }, nil
	default:
		return nil, fmt.Errorf("there is no %s distribution with the parameters %v and %v", kind, a, b)
	}
}

// noiseSource makes the function that draws a node's numbers from their key.
type noiseSource = func(key func() (key uint64, first int)) *ir.Function

// draw returns numbers of the node's shape that are new in each run. The node's gradients get the
// same ones.
func (s site) draw(from noiseSource) *ir.Node {
	if s.Stream == nil {
		s.refuse("it needs the numbers that %s drew, which only graph.NewMachine keeps", Describe(s.node))
	}
	return s.drawFor(s.node, s.shape, from)
}

func (t *Translator) drawFor(n *gorgonia.Node, shape ir.Shape, from noiseSource) *ir.Node {
	switch {
	case t.draws[n] != nil:
	case t.drawOutside != nil:
		t.draws[n] = t.drawOutside(n, shape, from)
	default:
		stream, place, size := t.Stream, t.placeAmongDrawers(n), shape.Size()
		t.draws[n] = t.Call(from(func() (uint64, int) { return stream.key(place), stream.first(size) }), ir.Untyped, shape)
	}
	return t.draws[n]
}

// Draws reports whether any node so far draws random numbers.
func (t *Translator) Draws() bool { return len(t.draws) > 0 }

func isDrawer(n *gorgonia.Node) bool {
	kind := KindOf(n)
	return kind == "randomOp" || kind == "dropoutOp" || kind == "maskOp"
}

// placeAmongDrawers counts the random nodes before this one. Unlike its ID, that does not depend on the batch size.
// The body of a copied loop stays in its own graph, whose nodes are counted after those of the graphs met before.
func (t *Translator) placeAmongDrawers(drawer *gorgonia.Node) int64 {
	if _, isKnown := t.places[drawer]; !isKnown {
		drawers := slices.DeleteFunc(slices.Clone(drawer.Graph().AllNodes()), func(n *gorgonia.Node) bool { return !isDrawer(n) })
		slices.SortFunc(drawers, func(x, y *gorgonia.Node) int { return cmp.Compare(x.ID(), y.ID()) })
		for _, n := range drawers {
			t.places[n] = int64(len(t.places))
		}
	}
	return t.places[drawer]
}
