package book_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/derivation"
)

func ExampleTrace() {
	step, err := book.Trace(book.WorkedExample())
	if err != nil {
		panic(err)
	}
	for _, line := range step.Lines {
		if line.Quantity == book.ErrorTerm {
			fmt.Printf("%s %.6f %.6f\n", line.Symbol, line.ByFormula, line.ByGraph)
		}
	}
	// Output:
	// Err6 0.131169 0.131169
	// Err4 -0.008725 -0.008725
	// Err5 -0.006542 -0.006542
}

// requireLines holds both columns to the wanted values. The error after the step is E'.
func requireLines(t *testing.T, e book.Exercise, want map[string]float64) *book.Step {
	t.Helper()
	step, err := book.Trace(e)
	require.NoError(t, err)
	require.True(t, step.OK(), step)
	lines := map[string]book.Line{}
	for _, line := range step.Lines {
		if line.Quantity == book.ErrorAfter {
			line.Symbol += "'"
		}
		require.NotContains(t, lines, line.Symbol)
		lines[line.Symbol] = line
	}
	for symbol, value := range want {
		require.Contains(t, lines, symbol)
		require.InDelta(t, value, lines[symbol].ByFormula, 1e-9, symbol)
		require.InDelta(t, value, lines[symbol].ByGraph, 1e-9, symbol)
	}
	return step
}

func TestTraceOfTheWorkedExample(t *testing.T) {
	step := requireLines(t, book.WorkedExample(), map[string]float64{
		"I4": -0.7, "O4": 0.3318122278, "Err4": -0.0087245620,
		"I5": 0.1, "O5": 0.5249791875, "Err5": -0.0065420851,
		"I6": -0.1045395058, "O6": 0.4738888988, "Err6": 0.1311690782,
		"w14": 0.1921478942, "w15": -0.3058878766, "w24": 0.4, "w25": 0.1, "w34": -0.5078521058, "w35": 0.1941121234,
		"w46": -0.2608288463, "w56": -0.1380250675, "θ4": -0.4078521058, "θ5": 0.1941121234, "θ6": 0.2180521704,
		"Δw46": -0.2608288463 + 0.3, "Δθ6": 0.2180521704 - 0.1, "E": 0.1383964454, "E'": 0.1174922745,
	})
	require.Contains(t, step.String(), "  Err4  -0.0087245620  -0.0087245620   0.331812 × (1 − 0.331812) × 0.131169 × (-0.3)\n")
	require.NotContains(t, step.String(), "-0.0000000000")
}

func TestTraceOfTheWorkedExampleWithThresholds(t *testing.T) {
	e := book.WorkedExample()
	e.Layers[0].Biases, e.Layers[0].Thresholds = nil, []float64{0.4, -0.2}
	e.Layers[1].Biases, e.Layers[1].Thresholds = nil, []float64{-0.1}
	requireLines(t, e, map[string]float64{
		"α1": -0.3, "b1": 0.3318122278, "e1": -0.0087245620, "β1": -0.2045395058, "ŷ1": 0.4738888988, "g1": 0.1311690782,
		"υ32": 0.1941121234, "ω21": -0.1380250675, "γ1": 0.4078521058, "θ1": -0.2180521704, "E'": 0.1174922745,
	})
}

func randomExercise(random *rand.Rand, depth int, thresholds bool) book.Exercise {
	draw := func(n int) (values []float64) {
		for range n {
			values = append(values, 2*random.Float64()-1)
		}
		return values
	}
	e := book.Exercise{Rate: 0.1 + random.Float64(), X: draw(1 + random.IntN(12))}
	inputs := len(e.X)
	for range depth {
		units := 1 + random.IntN(12)
		layer := book.LayerValues{Biases: draw(units)}
		if thresholds {
			layer.Thresholds, layer.Biases = layer.Biases, nil
		}
		for range inputs {
			layer.Weights = append(layer.Weights, draw(units))
		}
		e.Layers, inputs = append(e.Layers, layer), units
	}
	e.Y = draw(inputs)
	return e
}

func TestTraceAtAnyDepthFromAFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 24 {
		e := randomExercise(random, 1+i/2%6, i%2 == 0)
		read, err := book.ReadExercise(strings.NewReader(e.String()))
		require.NoError(t, err)
		require.Equal(t, e, read)

		lines := 2
		for _, layer := range e.Layers {
			lines += (2*len(layer.Weights) + 5) * len(layer.Weights[0])
		}
		require.Len(t, requireLines(t, e, nil).Lines, lines)
	}
}

func TestTraceGivesZhousOwnFormulas(t *testing.T) {
	e := randomExercise(rand.New(rand.NewPCG(3, 4)), 2, true)
	network := derivation.Network{Upsilon: e.Layers[0].Weights, Gamma: e.Layers[0].Thresholds, Omega: e.Layers[1].Weights, Theta: e.Layers[1].Thresholds}
	z, err := network.Backpropagate(derivation.Sample{X: e.X, Y: e.Y}, e.Rate)
	require.NoError(t, err)
	requireLines(t, e, map[string]float64{
		"α2": z.Alpha[1], "β2": z.Beta[1], "e2": z.E[1], "g2": z.G[1],
		"Δυ12": z.Delta.Upsilon[0][1], "Δγ2": z.Delta.Gamma[1], "Δω21": z.Delta.Omega[1][0], "Δθ2": z.Delta.Theta[1],
	})
}

func TestTraceRefusesNumbersThatAreNotFinite(t *testing.T) {
	for _, x := range []float64{math.NaN(), 1e300} {
		e := book.WorkedExample()
		e.X[0], e.Layers[0].Weights[0][0] = x, x
		_, err := book.Trace(e)
		require.ErrorContains(t, err, "I4 is not finite")
	}
}

func TestReadExerciseNamesEachMistake(t *testing.T) {
	const file = `{"rate": 0.9, "x": [1, 0, 1],
"y": [1], "layers": [
{"weights": [[1, 2], [3, 4], [5, 6]], "biases": [7, 8]},
{"weights": [[9], [10]], "biases": [11]}]}`
	for _, c := range [][3]string{
		{`"rate"`, `"eta"`, `the file has the unknown key "eta": its keys are ["rate" "x" "y" "layers"]`},
		{`"rate": 0.9,`, ``, `the file lacks the key "rate"`},
		{`"y": [1],`, `"y": [1], "Y": [0],`, `the file has the key "y" twice`},
		{`0.9`, `"0.9"`, `"rate" is "0.9", but it must be a finite number, without quotes`},
		{`0.9`, `0`, `"rate" is 0, but it must be a number above 0`},
		{`0.9`, `1e999`, `must be a finite number`},
		{`[1, 0, 1]`, `[1, null, 1]`, `"x" has an entry that is null`},
		{`[1, 0, 1]`, `[]`, `"x" is empty`},
		{`[1, 0, 1]`, `[1, 0, 1, 1]`, `layer 1: "weights" has 3 rows, but it needs one for each input of the layer, and "x" has 4 numbers`},
		{`"y": [1]`, `"y": 1`, `"y" is 1, but it must be a list`},
		{`"y": [1]`, `"y": [1, 0]`, `"y" has 2 numbers, but it needs one for each output, and layer 2 has 1 unit`},
		{`, "biases": [7, 8]`, ``, `layer 1: it needs exactly one of "thresholds", which are subtracted`},
		{`[11]`, `[11], "thresholds": [1]`, `layer 2: it needs exactly one of`},
		{`"biases": [11]`, `"thresholds": [11]`, `layer 1 has "biases" but layer 2 has "thresholds"`},
		{`"biases": [11]`, `"theta": [11]`, `layer 2 has the unknown key "theta"`},
		{`[3, 4]`, `[3]`, `layer 1: row 2 of "weights" has 1 number, but row 1 has 2`},
		{`[[1, 2], [3, 4], [5, 6]]`, `[[1, 3, 5], [2, 4, 6]]`, `layer 1: "weights" is transposed: it has 2 rows of 3, but needs 3 rows of 2`},
		{`[[9], [10]]`, `[9, 10]`, `layer 2: row 1 of "weights" is 9, but it must be a list`},
		{`[7, 8]`, `[7]`, `each row of "weights" has 2 numbers, but "biases" has 1`},
		{`[7, 8]},`, `[7, 8]}`, `line 4: invalid character '{'`},
		{`[7, 8]`, `[7, 8,]`, `line 3: JSON does not allow a comma before ']'`},
		{`[7, 8]`, `[7，8]`, `line 3: JSON does not allow '，'`},
		{`[11]`, `[−11]`, `line 4: JSON does not allow '−' (U+2212)`},
		{`0.9`, `.9`, `line 1: found ".9, `},
		{`]}]}`, `]}]`, `line 4: the file ends before`},
		{file, `[1]`, `the file is [1], but it must be an object`},
		{file, ` `, `the file is empty`},
		{file, strings.Repeat(" ", 3<<20), `over the limit`},
	} {
		_, err := book.ReadExercise(strings.NewReader(strings.Replace(file, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2])
	}

	clean, err := book.ReadExercise(strings.NewReader(file))
	require.NoError(t, err)
	saved, err := book.ReadExercise(strings.NewReader("\ufeff" + strings.ReplaceAll(strings.ToUpper(file), "\n", "\r\n")))
	require.NoError(t, err)
	require.Equal(t, clean, saved)
}
