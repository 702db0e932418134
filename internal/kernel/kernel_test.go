package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func eachPrecision(t *testing.T, tiers []Tier, f32, f64 func(*testing.T, Tier)) {
	for _, tier := range tiers {
		t.Run(tier.Name+"/float32", func(t *testing.T) { f32(t, tier) })
		t.Run(tier.Name+"/float64", func(t *testing.T) { f64(t, tier) })
	}
}

func TestAssemblyAgreesWithItsTwinOnEveryTier(t *testing.T) {
	eachPrecision(t, assemblyTiers(), testTwin[float32], testTwin[float64])
}

// testTwin runs every op at every tile size over one buffer, and compares all of the buffer, so
// that a stray write shows.
func testTwin[T Float](t *testing.T, tier Tier) {
	const pitch, area = 140, 140 * 24
	random := rand.New(rand.NewPCG(1, 2))
	start := make([]T, 4*area)
	for i := range start {
		start[i] = T(1+random.IntN(8)) / 4 // few values, so that sums are exact and ties occur
	}
	offsets := random.Perm(400)
	for op := range finishAdam {
		for rows := 1; rows <= MaxRows; rows++ {
			for vectors := 1; vectors <= tier.Vectors && (op < SumAcross || vectors == 1); vectors++ {
				depth, height := 1+random.IntN(11), 1+random.IntN(19)
				if op == Transpose {
					depth = 1 + random.IntN(19)
				} else if op >= SumAcross {
					depth = 1 + random.IntN(140)
				}
				run := func(tier Tier) []T {
					memory := slices.Clone(start)
					operand := func(i, step int) Operand[T] {
						return Operand[T]{Data: memory[i*area+3:], Down: pitch, Across: 65, Pitch: pitch, Step: step}
					}
					in := Instruction[T]{Op: op, A: operand(1, 1+66*int(op/SumAcross)), B: operand(2, pitch), Depth: depth, Rows: height}
					in.Offsets = NewOffsets(offsets, offsets[40:], 13)
					body := []Instruction[T]{{Op: Load, A: operand(0, 0)}, in, {Op: Store, A: operand(0, 0)}}
					span := Span{Size: rows, Count: 2}
					if op == AdamStep { // after a product, between whose terms the assembly does it
						width := vectors * Lanes[T](tier)
						w := Operand[T]{Data: memory[:area/2], Down: width, Across: 12 * width, Pitch: width}
						in.Op = []Op{Gemm, GemmAt}[rows%2]
						s := memory[3*area-5:]
						body = []Instruction[T]{in, {Op: op, A: w, Adam: &Adam[T]{memory[area/2:], memory[3*area:], &s[0], &s[1], &s[2], &s[3], &s[4]}}}
					}
					if op == Gather {
						in.Source = NewSource[T](height, 300)
						require.True(t, in.Source.Point(start[:300*height], rand.New(rand.NewPCG(1, 1)).Perm(height)))
						body[1] = in
					}
					if op >= Transpose {
						body, span.Count = body[1:2], 1
					}
					p := NewProgram[T](tier)
					p.Sweep(Span{Size: vectors, Count: 2}, Pass[T]{body, span})
					p.Run()
					return memory
				}
				want, got := run(tier.Twin()), run(tier)
				for i := range want {
					if want[i] != got[i] {
						require.InDelta(t, want[i], got[i], 8*epsilon[T]()*float64(max(want[i], -want[i])),
							"op %d, tile %d×%d, depth %d, at %d", op, rows, vectors, depth, i)
					}
				}
			}
		}
	}
}

// The instruction sets differ most in how they compare and select special numbers.
func TestBinaryOpsTreatSpecialNumbersAlikeOnEveryTier(t *testing.T) {
	eachPrecision(t, assemblyTiers(), testSpecials[float32], testSpecials[float64])
}

func testSpecials[T Float](t *testing.T, tier Tier) {
	specials := []T{0, T(math.Copysign(0, -1)), 2, -2, T(math.Inf(1)), T(math.Inf(-1)), T(math.NaN())}
	for op := Add; op < AddScaled; op += 2 {
		for _, y := range specials {
			in := Instruction[T]{Op: op.WithScalar(), B: Operand[T]{Data: []T{y}}}
			want := evaluate(tier.Twin(), specials, in)
			for i, got := range evaluate(tier, specials, in) {
				bothNaN := math.IsNaN(float64(got)) && math.IsNaN(float64(want[i]))
				require.True(t, got == want[i] || bothNaN, "op %d of %v and %v is %v, want %v", op, specials[i], y, got, want[i])
			}
		}
	}
}

func epsilon[T Float]() float64 {
	if sizeOf[T]() == 4 {
		return 0x1p-23
	}
	return 0x1p-52
}

// evaluate applies instructions to every x, with full tiles.
func evaluate[T Float](tier Tier, xs []T, body ...Instruction[T]) []T {
	width := Lanes[T](tier) * tier.Vectors
	tiles := (len(xs) + MaxRows*width - 1) / (MaxRows * width)
	values := Operand[T]{Data: make([]T, tiles*MaxRows*width), Down: width, Pitch: width}
	copy(values.Data, xs)
	p := NewProgram[T](tier)
	body = slices.Concat([]Instruction[T]{{Op: Load, A: values}}, body, []Instruction[T]{{Op: Store, A: values}})
	p.Sweep(Span{Size: tier.Vectors, Count: 1}, Pass[T]{body, Span{Size: MaxRows, Count: tiles}})
	p.Run()
	return values.Data[:len(xs)]
}

// accuracies are the bounds that docs/kernels.md states, in units in the last place.
var accuracies = []struct {
	name  string
	op    Op
	exact func(float64) float64
	ulps  float64
}{
	{"exp", Exp, exactExp, 3},
	{"expm1", Expm1, math.Expm1, 4},
	{"log", Log, exactLog, 4},
	{"log1p", Log1p, math.Log1p, 4},
	{"tanh", Tanh, math.Tanh, 5},
	{"sigmoid", Sigmoid, func(x float64) float64 { return 1 / (1 + exactExp(-x)) }, 4},
}

// On amd64 math.Exp overflows a little early, and math.Log is wrong for subnormal numbers.
func exactExp(x float64) float64 {
	if x > 700 {
		return math.Exp(x-64) * math.Exp(64)
	}
	return math.Exp(x)
}

func exactLog(x float64) float64 {
	if x > 0 && x < 1e-300 {
		return math.Log(x*0x1p100) - 100*math.Ln2
	}
	return math.Log(x)
}

func TestFunctionsKeepTheirAccuracyOnEveryTier(t *testing.T) {
	eachPrecision(t, Tiers(), testAccuracy[float32], testAccuracy[float64])
}

func testAccuracy[T Float](t *testing.T, tier Tier) {
	inf, random := math.Inf(1), rand.New(rand.NewPCG(3, 4))
	xs := []T{0, 1, -1, 400, -400, 1000, -1000, 88.7, 88.8, 709, 710, 1e-40, -1e-40, T(inf), T(-inf), T(math.NaN())}
	count, smallest := 100_000, 0x1p-125
	if sizeOf[T]() == 8 {
		smallest = 0x1p-1021
		xs = append(xs, T(smallest/1000), T(-smallest/1000))
	}
	if testing.Short() {
		count /= 50
	}
	for range count {
		x := random.NormFloat64()
		xs = append(xs, T(x), T(1+x/100), T(30*x), T(x*math.Exp(40*random.NormFloat64())))
	}
	for _, f := range accuracies {
		worst := 0.0
		for i, y := range evaluate(tier, xs, Instruction[T]{Op: f.op}) {
			want, got := f.exact(float64(xs[i])), float64(y)
			switch rounded := float64(T(want)); {
			case math.IsNaN(want) || math.IsInf(rounded, 0):
				require.Equal(t, fmt.Sprint(rounded), fmt.Sprint(got), "%s(%v)", f.name, xs[i])
			case math.Abs(want) < 2*smallest:
				require.InDelta(t, want, got, 2*smallest, "%s(%v)", f.name, xs[i])
			default:
				_, exponent := math.Frexp(want)
				ulps := math.Abs(got-want) / math.Ldexp(epsilon[T](), exponent-1)
				if worst = max(worst, ulps); !(ulps <= f.ulps) {
					t.Fatalf("%s(%v) = %v, want %v: %.1f ulps", f.name, xs[i], got, want, ulps)
				}
			}
		}
		t.Logf("%s: at most %.2f ulps", f.name, worst)
	}
}

func TestRectifyMarksNegativesForGateOnEveryTier(t *testing.T) {
	xs := []float64{-2, math.Copysign(0, -1), 0, 3, math.Inf(-1)}
	rectify, seven := Instruction[float64]{Op: Rectify}, Instruction[float64]{Op: GatingScalar, B: Operand[float64]{Data: []float64{7}}}
	for _, tier := range Tiers() {
		require.Equal(t, "[-0 0 0 3 -0 NaN]", fmt.Sprint(evaluate(tier, append(xs, math.NaN()), rectify)), tier.Name)
		require.Equal(t, []float64{0, 7, 7, 7, 0}, evaluate(tier, xs, rectify, seven), tier.Name)
	}
}

func TestMaxKeepsNaNOnEveryTier(t *testing.T) {
	nan := float32(math.NaN())
	for _, tier := range Tiers() {
		limit := func(s float32) Instruction[float32] {
			return Instruction[float32]{Op: MaxScalar, B: Operand[float32]{Data: []float32{s}}}
		}
		require.Equal(t, "[NaN 0 2]", fmt.Sprint(evaluate(tier, []float32{nan, -1, 2}, limit(0))), tier.Name)
		require.Equal(t, "[NaN NaN]", fmt.Sprint(evaluate(tier, []float32{-1, 2}, limit(nan))), tier.Name)
	}
}

var tiny = float32(1e-20)

func TestSubnormalsAreFlushedOnlyInsideTheAssemblyOnEveryTier(t *testing.T) {
	for _, tier := range assemblyTiers() {
		require.Equal(t, []float32{0}, evaluate(tier, []float32{tiny}, Instruction[float32]{Op: Square}))
		require.NotZero(t, math.Float32bits(tiny*tiny), "the caller's rounding mode was not restored")
	}
}

func TestSweepRefusesToOverrunAnOperand(t *testing.T) {
	lanes := Lanes[float32](Active)
	sweep := func(size int) {
		store := Instruction[float32]{Op: Store, A: Operand[float32]{Data: make([]float32, size), Down: lanes, Pitch: lanes}}
		NewProgram[float32](Active).Sweep(Span{Size: 1, Count: 1}, Pass[float32]{[]Instruction[float32]{store}, Span{Size: 2, Count: 3}})
	}
	require.NotPanics(t, func() { sweep(6 * lanes) })
	require.Panics(t, func() { sweep(6*lanes - 1) })
}
