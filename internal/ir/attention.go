package ir

import (
	"math"
	"slices"
)

// Heads is the attribute of an Attention: into how many heads the features of the queries divide.
// The keys and the values may have fewer of the same width, each for a group of neighbouring heads.
type Heads struct{ Count int }

func (h Heads) appendKey(key []byte) []byte { return appendInts(key, h.Count) }

// The arguments of an Attention, in order. An AttentionGradient has the Attention and its gradient after them.
const (
	Queries  = iota // batch, query, feature
	Keys            // batch, key, feature
	Values          // as the keys
	LastKeys        // for each query, the last key that it sees, as a float from 0 up
	KeyMask         // may be left out; batch, query or 1, key: 0 for a key that is masked, and 1 for any other
)

// AttentionSizes describes an Attention.
type AttentionSizes struct {
	Examples, Queries, Keys int
	Heads, KeyHeads, Width  int
	MaskRows                int // 0 without a mask
}

// AttentionSizes is for an Attention or an AttentionGradient.
func (n *Node) AttentionSizes() AttentionSizes {
	queries, keys := n.Args[Queries].Shape, n.Args[Keys].Shape
	s := AttentionSizes{Examples: queries[0], Queries: queries[1], Keys: keys[1], Heads: n.Attr.(Heads).Count}
	s.Width = queries[2] / s.Heads
	s.KeyHeads = keys[2] / s.Width
	if args := n.attentionArgs(); len(args) > KeyMask {
		s.MaskRows = args[KeyMask].Shape[1]
	}
	return s
}

func (n *Node) attentionArgs() []*Node {
	if n.Op == AttentionGradient {
		return n.Args[:max(0, len(n.Args)-2)]
	}
	return n.Args
}

func attentionShape(n *Node) (Shape, bool) {
	args, heads := n.attentionArgs(), n.Attr.(Heads).Count
	if len(args) != KeyMask && len(args) != KeyMask+1 {
		return nil, false
	}
	queries, keys := args[Queries].Shape, args[Keys].Shape
	switch {
	case hasInteger(n.Args), len(queries) != 3, len(keys) != 3, !args[Values].Shape.Equal(keys), keys[0] != queries[0], keys[1] > WholeInFloat32:
		return nil, false
	case heads < 1, queries[2]%heads != 0, keys[2]%(queries[2]/heads) != 0, queries[2]%keys[2] != 0, !args[LastKeys].Shape.Equal(queries[1:2]):
		return nil, false
	}
	if len(args) > KeyMask {
		if mask := args[KeyMask].Shape; !mask.Equal(queries.With(2, keys[1])) && !mask.Equal(Shape{keys[0], 1, keys[1]}) {
			return nil, false
		}
	}
	if n.Op == Attention {
		return queries, true
	}
	return queries.With(1, queries[1]+2*keys[1]), n.Args[len(args)].Shape.Equal(queries) && n.Args[len(args)+1].Shape.Equal(queries)
}

func hasInteger(nodes []*Node) bool {
	return slices.ContainsFunc(nodes, func(n *Node) bool { return n.Type.IsInteger() })
}

// A masked key gets a score so low that its weight is 0, unless all are masked. Later keys lie lower still,
// so that a query with all its keys masked cannot see them.
const maskedScore, laterScore = -1e30, -1e32

// MaskScores adds the scores with those of masked keys, and of later ones, lowered. Either may be nil.
func (g *Graph) MaskScores(scores, mask, isLater *Node) *Node {
	if mask != nil {
		scores = g.Map(Add, g.Map(Mul, scores, mask), g.Scale(maskedScore, g.oneMinus(mask)))
	}
	if isLater != nil {
		scores = g.Map(Add, scores, g.Scale(laterScore, isLater))
	}
	return scores
}

func evalAttention(n *Node) Evaluator {
	s := n.AttentionSizes()
	scores := make([]float64, s.Keys)
	return func(result Value, args []Value) error {
		for i := range s.Examples * s.Queries * s.Heads {
			example, query, head := i/s.Heads/s.Queries, i/s.Heads%s.Queries, i%s.Heads
			vectorOf := func(x Value, key int) []float64 {
				return x.Floats[((example*s.Keys+key)*s.KeyHeads+head*s.KeyHeads/s.Heads)*s.Width:][:s.Width]
			}
			seen := scores[:s.KeysUpTo(args[LastKeys].Floats[query])]
			for key := range seen {
				seen[key] = 0
				for k, x := range vectorOf(args[Keys], key) {
					seen[key] += x * args[Queries].Floats[i*s.Width+k]
				}
				if s.MaskRows > 0 && args[KeyMask].Floats[(example*s.MaskRows+query%s.MaskRows)*s.Keys+key] == 0 {
					seen[key] = maskedScore
				}
			}
			top, total := slices.Max(seen), 0.0
			for key, score := range seen {
				seen[key] = math.Exp(score - top)
				total += seen[key]
			}
			for key, weight := range seen {
				for k, x := range vectorOf(args[Values], key) {
					result.Floats[i*s.Width+k] += weight / total * x
				}
			}
		}
		return nil
	}
}

// KeysUpTo returns how many keys a query sees, from its last: at least one, and at most all.
func (s AttentionSizes) KeysUpTo(last float64) int {
	if !(last > 0) {
		return 1
	}
	return int(min(last+1, float64(s.Keys)))
}

// expandAttention stores all the scores.
func expandAttention(g *Graph, n *Node) *Node {
	s, args := n.AttentionSizes(), n.attentionArgs()
	groups, group := s.Examples*s.KeyHeads, s.Heads/s.KeyHeads
	byHead := func(x *Node) *Node {
		heads := g.Reshape(x, Shape{s.Examples, x.Shape[1], x.Shape[2] / s.Width, s.Width})
		return g.Reshape(g.Permute(heads, 0, 2, 1, 3), Shape{groups, x.Shape.Size() / groups / s.Width, s.Width})
	}
	var mask *Node
	if s.MaskRows > 0 {
		mask = g.Reshape(g.Map(Stop, args[KeyMask]), Shape{s.Examples, 1, s.MaskRows, s.Keys})
	}
	isLater := g.Map(Less, g.Reshape(args[LastKeys], Shape{s.Queries, 1}), g.Iota(Untyped, s.Keys))
	scores := g.Reshape(g.MatMul(byHead(args[Queries]), byHead(args[Keys]), false, true), Shape{s.Examples, s.Heads, s.Queries, s.Keys})
	weights := g.Reshape(g.Along(Softmax, g.MaskScores(scores, mask, isLater), 3), Shape{groups, group * s.Queries, s.Keys})
	mixed := g.Reshape(g.MatMul(weights, byHead(args[Values]), false, false), Shape{s.Examples, s.Heads, s.Queries, s.Width})
	return g.Reshape(g.Permute(mixed, 0, 2, 1, 3), args[Queries].Shape)
}

// attentionGradient takes its part of an AttentionGradient, which the three parts share.
func attentionGradient(g *Graph, n *Node, i int, grad *Node) *Node {
	if i > Values {
		return nil
	}
	s := n.AttentionSizes()
	all := g.Make(Node{Op: AttentionGradient, Args: append(slices.Clone(n.Args), n, grad), Attr: n.Attr})
	if i == Queries {
		return g.SliceAlong(all, 1, Span{0, s.Queries, 1})
	}
	byHead := g.SliceAlong(all, 1, Span{s.Queries + (i-Keys)*s.Keys, s.Keys, 1})
	byGroup := g.Reshape(byHead, Shape{s.Examples * s.Keys * s.KeyHeads, s.Heads / s.KeyHeads, s.Width})
	return g.Reshape(g.Reduce(Sum, byGroup, 1), n.Args[i].Shape)
}

// expandAttentionGradient differentiates the expansion, with a copy of the keys and the values for each head.
func expandAttentionGradient(g *Graph, n *Node) *Node {
	s := n.AttentionSizes()
	forward := Node{Op: Attention, Args: slices.Clone(n.attentionArgs()), Attr: n.Attr}
	for _, i := range []int{Keys, Values} {
		heads := g.Reshape(forward.Args[i], Shape{s.Examples * s.Keys * s.KeyHeads, 1, s.Width})
		forward.Args[i] = g.Reshape(g.Broadcast(heads, heads.Shape.With(1, s.Heads/s.KeyHeads)), Shape{s.Examples, s.Keys, s.Heads * s.Width})
	}
	grad := n.Args[len(n.Args)-1]
	return g.Concat(1, throughExpansion(g, &forward, Queries, grad), throughExpansion(g, &forward, Keys, grad), throughExpansion(g, &forward, Values, grad))
}

// evalExpansion computes an op of floats by its form in simpler ops.
func evalExpansion(n *Node) Evaluator {
	g, twin := &Graph{}, *n
	twin.Args = make([]*Node, len(n.Args))
	for slot, arg := range n.Args {
		twin.Args[slot] = g.Leaf(Input, slot, Float64, arg.Shape)
	}
	expanded := g.Expand(&twin)
	return func(result Value, args []Value) error {
		values, err := g.Eval(args)
		if err == nil {
			CopyData(result, values[expanded.ID])
		}
		return err
	}
}
