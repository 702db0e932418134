package layers

import (
	"cmp"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Heads is the settings of [Attention].
type Heads struct {
	Count int // of the heads, which must divide the number of features; default 1
	// KeyCount is the number of heads of the keys and the values, which must divide Count; default Count.
	// Fewer make grouped-query attention.
	KeyCount int
	NoBias   bool

	// Memory, if set, is the sequences to attend to. By default x attends to itself.
	Memory *gorgonia.Node
	// Causal lets step i attend only to the steps up to i.
	Causal bool
	// Mask, if set, is above 0 for what may be attended to and 0 for what may not, such as padding. Its
	// axes are batch and key, or batch, query and key. A step whose keys are all masked attends to them
	// alike, though with Causal never to later ones. Masked and later steps must still be finite: a NaN there spreads.
	Mask *gorgonia.Node

	// Rotary, if above 0, gives the queries and the keys [Rotary] positions with that base. 10000 is usual.
	Rotary float64

	// Cache, if above 0, is the capacity in steps of a key-value cache. Each run then goes on where the last one
	// ended, until the function is reset, and costs only as much as the cache holds. It is for predicting.
	// A Mask has a key for each place in the cache.
	// Learned positions before it must be [Places].Cached.
	Cache int
}

// Attention is multi-head attention over sequences with the axes batch, step and feature. Its memory is linear
// in the number of steps. Its parameters are those of the [Dense] layers name.query, name.key, name.value and name.output.
func Attention(b *graph.Builder, name string, x *gorgonia.Node, h Heads) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		memory, count := cmp.Or(h.Memory, x), cmp.Or(h.Count, 1)
		keyCount := cmp.Or(h.KeyCount, count)
		shape, remembered := expect(b, name, x, "batch", "step", "feature"), expect(b, name, memory, "batch", "step", "feature")
		features := shape[2]
		switch {
		case count < 1 || features%count != 0 || remembered[0] != shape[0]:
			return b.Failf("layer %q cannot divide sequences of shape %v, which attend to some of shape %v, among %d heads", name, shape, remembered, count)
		case keyCount < 1 || count%keyCount != 0:
			return b.Failf("layer %q cannot share %d heads of keys among %d heads", name, keyCount, count)
		}
		project := func(part string, x *gorgonia.Node, units int) *gorgonia.Node {
			if h.NoBias {
				return Linear(b, paramName(name, part), x, units)
			}
			return Dense(b, paramName(name, part), x, units)
		}
		queries := project("query", x, features)
		keys, values := project("key", memory, features/count*keyCount), project("value", memory, features/count*keyCount)

		settings := graph.Attention{Heads: count, Causal: h.Causal, Mask: h.Mask}
		if h.Cache != 0 {
			settings.Start = h.advanceCache(b, name, x)
		}
		if h.Rotary != 0 {
			queries = Rotary(b, queries, Rotation{Heads: count, Base: h.Rotary, Start: settings.Start})
			keys = Rotary(b, keys, Rotation{Heads: keyCount, Base: h.Rotary, Start: settings.Start})
		}
		if h.Cache != 0 {
			keys, values = h.cached(b, name+".keys", keys, settings.Start), h.cached(b, name+".values", values, settings.Start)
		}
		return project("output", b.Attend(queries, keys, values, settings), features)
	}, x)
}

// advanceCache returns how many steps the cache held before this run.
func (h Heads) advanceCache(b *graph.Builder, name string, x *gorgonia.Node) *gorgonia.Node {
	switch steps := x.Shape()[1]; {
	case h.Memory != nil:
		return b.Failf("layer %q has a Cache, so it can have no Memory", name)
	case steps > h.Cache:
		return b.Failf("layer %q has a Cache of %d steps, which cannot hold %d", name, h.Cache, steps)
	case len(b.Graph().ByName(fromZero)) > 0 && hasPositionsFromZero(x, map[*gorgonia.Node]bool{}):
		return b.Failf("layer %q has a Cache, but the learned positions before it would start again in each run: use PositionsUpTo with Cached", name)
	}
	return countSteps(b, name, x.Shape()[1])
}

// cached writes some steps into a cache, and returns all of that.
func (h Heads) cached(b *graph.Builder, name string, x, start *gorgonia.Node) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		cache := b.State(name, x.Shape()[0], h.Cache, x.Shape()[2])
		places := positions(b, x, start)
		gorgonia.WithName("the next steps of a cache that is full")(places) // as the error of such a run has it
		written := b.Scatter(cache, places, x, 1)
		b.Update(cache, written)
		return written
	}, x)
}
