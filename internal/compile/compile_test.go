package compile

import (
	"flag"
	"iter"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/kernel"
	"github.com/xigua-nn/xigua/internal/kernel/tiertest"
	"github.com/xigua-nn/xigua/internal/passes"
)

var (
	graphs    = flag.Uint64("graphs", 600, "how many random graphs each property is tried on")
	firstSeed = flag.Uint64("first", 0, "the seed of the first, so that several processes can share a long run")
)

func seeds() iter.Seq[uint64] {
	count := *graphs
	if testing.Short() {
		count /= 10
	}
	return func(yield func(uint64) bool) {
		for i := range count {
			if !yield(*firstSeed + i) {
				return
			}
		}
	}
}

func requireClose(t *testing.T, want, got [][]float64, tolerance float64, context ...any) {
	t.Helper()
	require.Len(t, got, len(want))
	for i := range want {
		require.Len(t, got[i], len(want[i]))
		for j, w := range want[i] {
			if !(math.Abs(w-got[i][j]) <= tolerance) {
				t.Errorf("result %d, element %d: want %v, got %v\n%v", i, j, w, got[i][j], context)
				return
			}
		}
	}
}

func TestEveryPassKeepsTheMeaning(t *testing.T) {
	for seed := range seeds() {
		s := newSample(seed)
		g, want, scale := s.Graph, s.results(t, s.Graph), s.scale()
		for _, pass := range allPasses() {
			g = pass.Run(g)
			require.NoError(t, g.Verify(), "seed %d, pass %s", seed, pass.Name)
			requireClose(t, want, s.results(t, g), 1e-11*scale, seed, pass.Name, s.Graph, g)
		}
	}
}

func allPasses() []passes.Pass {
	all := passes.All()
	for _, pass := range lowering {
		all = append(all, passes.Pass{Name: pass.name, Run: func(g *ir.Graph) *ir.Graph { return pass.run(g, targetFor[float64](1)) }})
	}
	return all
}

// compiled returns what a plan for the CPU gives for the outputs and then for every slot.
func compiled[T Float](t *testing.T, s *sample, threads int, changes ...func(*Plan[T])) [][]float64 {
	t.Helper()
	return computedBy(t, CPU[T]{Threads: threads}, s, changes...)
}

func computedBy[T Float](t *testing.T, b backend.Backend[T], s *sample, changes ...func(*Plan[T])) (results [][]float64) {
	t.Helper()
	variables := map[int]backend.Buffer[T]{}
	for _, n := range s.Nodes {
		if n.Op == ir.Variable {
			variables[n.Slot] = b.NewBuffer(n.Type, n.Shape)
		}
	}
	plan, err := b.Compile(s.Graph, variables)
	require.NoError(t, err)
	for _, change := range changes {
		change(plan.(*Plan[T]))
	}
	var exports [][]T
	for _, n := range s.exports {
		exports = append(exports, make([]T, n.Shape.Size()))
	}
	plan.ExportTo(exports)
	tables := make([]ir.Data[T], len(s.slots))
	for range 2 { // the second run finds the arena dirty
		for slot, values := range s.slots {
			tables[slot] = ir.Data[T]{Floats: make([]T, len(values.Floats)), Ints: slices.Clone(values.Ints)}
			ir.CopyData(tables[slot], values)
			if variables[slot] != nil {
				backend.Write(variables[slot], tables[slot])
			}
		}
		require.NoError(t, plan.Run(nil, tables))
	}

	for i, n := range s.Outputs {
		values := ir.NewData[T](n.Type, n.Shape.Size())
		backend.Read(plan.Output(i), values)
		results = append(results, values.Float64s())
	}
	for slot, values := range tables {
		if variables[slot] != nil {
			backend.Read(variables[slot], values)
		}
		results = append(results, values.Float64s())
	}
	for _, values := range exports {
		results = append(results, ir.Data[T]{Floats: values}.Float64s())
	}
	return results
}

func TestTheReferenceBackEndAgreesWithTheEvaluator(t *testing.T) {
	for seed := range uint64(60) {
		s := newSample(seed)
		requireClose(t, s.results(t, s.Graph), computedBy(t, backend.Reference[float64]{}, s), 0, seed)
	}
}

func TestPlansAgreeWithTheReferenceOnEveryTier(t *testing.T) {
	defer func(active kernel.Tier) { kernel.Active = active }(kernel.Active)
	// The widest tiles must work even when this CPU cannot run their assembly.
	tiers := kernel.Tiers()
	if tiers[0].VectorBytes < 64 {
		tiers = append(tiers, kernel.Tier{Name: "wide", VectorBytes: 64, Vectors: 4})
	}
	for seed := range seeds() {
		s := newSample(seed)
		want, scale := s.results(t, s.Graph), s.scale()
		for _, kernel.Active = range tiers {
			requireClose(t, want, compiled[float64](t, s, 0), 1e-11*scale, seed, Tier(), "float64", s.Graph)
			requireClose(t, want, compiled[float32](t, s, 0), 2e-4*scale, seed, Tier(), "float32", s.Graph)
		}
	}
}

// layer is a large graph of the kind that is cut into parts.
func layer(rows, depth, cols int, transA, transB bool) *sample {
	s := newSample(0)
	s.Graph, s.slots, s.pool, s.exports = &ir.Graph{}, nil, nil, nil
	leaf := func(op ir.Op, transposed bool, shape ...int) *ir.Node {
		if transposed {
			slices.Reverse(shape)
		}
		values := make([]float64, ir.Shape(shape).Size())
		for i := range values {
			values[i] = float64(float32(s.NormFloat64()))
		}
		s.slots = append(s.slots, ir.Value{Floats: values})
		return s.Leaf(op, len(s.slots)-1, ir.Float32, shape)
	}
	a, b, c := leaf(ir.Input, transA, rows, depth), leaf(ir.Input, transB, depth, cols), leaf(ir.Variable, false, rows, cols)
	sum := s.Map(ir.Add, s.MatMul(a, b, transA, transB), c)
	s.Assign(c.Slot, sum)
	s.adamStep(s.Map(ir.Tanh, sum))
	s.Outputs = append(s.Outputs, s.Reduce(ir.Sum, sum, 0), s.Reduce(ir.ReduceMax, sum, 1), s.Reduce(ir.Sum, b, 1))
	return s
}

var largeSizes = [][3]int{{130, 300, 70}, {1, 700, 900}, {900, 600, 1}, {3, 9000, 18}, {5000, 2, 40}, {2, 3, 9000}, {33, 2100, 35}}

func TestLargeProductsInEveryTranspositionOnEveryTier(t *testing.T) {
	if testing.Short() {
		t.Skip("the reference evaluator is slow")
	}
	for _, size := range largeSizes {
		for turns := range 4 {
			s := layer(size[0], size[1], size[2], turns&1 != 0, turns&2 != 0)
			want := s.results(t, s.Graph)
			tiertest.Each(t, func(t *testing.T) {
				requireClose(t, want, compiled[float64](t, s, 0), 1e-10, size, turns)
				requireClose(t, want, compiled[float32](t, s, 0), 1e-2, size, turns)
			})
		}
	}
}

func TestResultsAreIdenticalForAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for _, size := range largeSizes {
		s := layer(size[0], size[1], size[2], true, true)
		want := compiled[float32](t, s, 1)
		for _, threads := range []int{2, 3, 7} {
			requireClose(t, want, compiled[float32](t, s, threads), 0, size, threads)
		}
	}
}

func TestRandomGraphsReachTheAdamKernel(t *testing.T) {
	found := 0
	for seed := range uint64(600) {
		g := newSample(seed).Graph
		for _, pass := range allPasses() {
			g = pass.Run(g)
		}
		for _, s := range fuse(g) {
			if findAdamStep(s, func(*ir.Node) bool { return false }) != nil {
				found++
			}
		}
	}
	require.Greater(t, found, 30)
}

func TestArenaReusesAndNeverOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var space arena
	var taken []gap
	for range 5000 {
		if i := random.IntN(20); i < len(taken) {
			space.release(taken[i].from, taken[i].to-taken[i].from)
			taken = slices.Delete(taken, i, i+1)
			continue
		}
		size := 1 + random.IntN(100)
		from := space.take(size)
		require.False(t, slices.ContainsFunc(taken, func(g gap) bool { return g.from < from+size && from < g.to }))
		require.LessOrEqual(t, from+size, space.size)
		taken = append(taken, gap{from, from + size})
	}
	require.Less(t, space.size, 2*20*100)
}

// If the parts of a step depended on each other, some order of them would change the result.
func TestPartsCanRunInAnyOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	for threshold, low := range map[*int]int{&leastPlan: 0, &leastShare: 5, &stealable: 1500, &longestCall: 20_000, &tallest: 30, &deepest: 24} {
		defer func(usual int) { *threshold = usual }(*threshold)
		*threshold = low
	}
	for seed := range seeds() {
		s := newSample(seed)
		want := compiled[float32](t, s, 1)
		for _, threads := range []int{2, 7} {
			got := compiled(t, s, threads, func(p *Plan[float32]) {
				p.team = nil
				for _, step := range withBodies(p.steps) {
					s.Shuffle(len(step.parts), func(i, j int) { step.parts[i].calls, step.parts[j].calls = step.parts[j].calls, step.parts[i].calls })
				}
			})
			requireClose(t, want, got, 0, seed, threads)
		}
	}
}
