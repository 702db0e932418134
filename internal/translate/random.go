package translate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"gonum.org/v1/gonum/stat/distuv"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() { register(map[string]rule{"randomOp": {forward: random}}) }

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
		return &ir.Function{Name: "draw", Run: func(numbers []float64, _ [][]float64) error {
			k, first := key()
			source.Seed(k, k+uint64(first)) // streams with the same low half would be alike
			for i := range numbers {
				numbers[i] = sample(generator)
			}
			return nil
		}}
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

// draw returns numbers of the node's shape that are new in each run. The node's gradients get the
// same ones.
func (s site) draw(from func(key func() (uint64, int)) *ir.Function) *ir.Node {
	stream, place, size := s.Stream, s.placeAmongDrawers(), s.shape.Size()
	if stream == nil {
		s.refuse("it needs the numbers that %s drew, which only graph.NewMachine keeps", Describe(s.node))
	}
	if s.draws[s.node] == nil {
		s.draws[s.node] = s.Call(from(func() (uint64, int) { return stream.key(place), stream.first(size) }), s.shape)
	}
	return s.draws[s.node]
}

// Draws reports whether any node so far draws random numbers.
func (t *Translator) Draws() bool { return len(t.draws) > 0 }

// placeAmongDrawers counts the random nodes before this one. Unlike its ID, that does not depend on the batch size.
func (s site) placeAmongDrawers() int64 {
	if s.drawers == nil {
		for _, n := range s.node.Graph().AllNodes() {
			if slices.Contains([]string{"randomOp", "dropoutOp", "maskOp"}, KindOf(n)) {
				s.drawers = append(s.drawers, n.ID())
			}
		}
		slices.Sort(s.drawers)
	}
	place, _ := slices.BinarySearch(s.drawers, s.node.ID())
	return int64(place)
}
