package layers

import (
	"cmp"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Heads is the settings of [Attention].
type Heads struct {
	Count int // of the heads, which must divide the number of features; default 1
	// Memory, if set, is the sequences to attend to. By default x attends to itself.
	Memory *gorgonia.Node
	// Causal lets step i attend only to the steps up to i.
	Causal bool
	// Mask, if set, is above 0 for what may be attended to and 0 for what may not, such as padding. Its
	// axes are batch and key, or batch, query and key. A step whose keys are all masked attends to them
	// alike, though with Causal never to later ones.
	Mask *gorgonia.Node
}

// Attention is multi-head attention over sequences with the axes batch, step and feature. Its
// parameters are those of the [Dense] layers name.query, name.key, name.value and name.output.
func Attention(b *graph.Builder, name string, x *gorgonia.Node, h Heads) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		memory, count := cmp.Or(h.Memory, x), cmp.Or(h.Count, 1)
		shape, remembered := expect(b, name, x, "batch", "step", "feature"), expect(b, name, memory, "batch", "step", "feature")
		examples, queries, keys, features := shape[0], shape[1], remembered[1], shape[2]
		if count < 1 || features%count != 0 || remembered[0] != examples {
			return b.Failf("layer %q cannot divide sequences of shape %v, which attend to some of shape %v, among %d heads", name, shape, remembered, count)
		}
		width := features / count
		split := func(x *gorgonia.Node, steps int) *gorgonia.Node {
			return b.Reshape(b.Transpose(b.Reshape(x, examples, steps, count, width), 0, 2, 1, 3), examples*count, steps, width)
		}
		query := split(b.Scale(1/math.Sqrt(float64(width)), Dense(b, paramName(name, "query"), x, features)), queries)
		key, value := split(Dense(b, paramName(name, "key"), memory, features), keys), split(Dense(b, paramName(name, "value"), memory, features), keys)

		scores := h.masked(b, asRows(b, b.BatchedMatMul(query, key, true)), examples, queries)
		mixed := b.BatchedMatMul(b.Reshape(Softmax(b, scores), examples*count, queries, keys), value, false)
		joined := b.Transpose(b.Reshape(mixed, examples, count, queries, width), 0, 2, 1, 3)
		return Dense(b, paramName(name, "output"), b.Reshape(joined, examples, queries, features), features)
	}, x)
}

// masked lowers the forbidden scores so far that their weight is 0. scores has a row for each
// example, head and query.
func (h Heads) masked(b *graph.Builder, scores *gorgonia.Node, examples, queries int) *gorgonia.Node {
	// Later steps lie lower still, so that a step with all its keys masked cannot see them.
	const maskedScore, laterScore = -1e30, -1e32
	return b.Try(func() *gorgonia.Node {
		rows, keys := scores.Shape()[0], scores.Shape()[1]
		scores := b.Reshape(scores, examples, rows/examples/queries, queries, keys)
		if h.Mask != nil {
			if !slices.Equal(h.Mask.Shape(), []int{examples, queries, keys}) && !slices.Equal(h.Mask.Shape(), []int{examples, keys}) {
				return b.Failf("an attention mask must have shape %v or %v, not %v", []int{examples, keys}, []int{examples, queries, keys}, []int(h.Mask.Shape()))
			}
			hidden := b.Reshape(Step(b, b.Scale(-1, h.Mask)), examples, 1, h.Mask.DataSize()/examples/keys, keys)
			scores = b.Add(b.Mul(scores, b.Sub(b.Const(1), hidden)), b.Scale(maskedScore, hidden))
		}
		if h.Causal {
			penalties := make([]float64, queries*keys)
			for i := range penalties {
				if i%keys > i/keys {
					penalties[i] = laterScore
				}
			}
			scores = b.Add(scores, b.Table(penalties, queries, keys))
		}
		return b.Reshape(scores, rows, keys)
	}, scores)
}
