package book_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/models"
	G "gorgonia.org/gorgonia"
)

func ExampleGradcheck() {
	subject, err := book.Design{Sizes: []int{4, 5, 3}}.Declare()
	if err != nil {
		panic(err)
	}
	gradients, err := book.Gradcheck(context.Background(), subject)
	if err != nil {
		panic(err)
	}
	fmt.Println(gradients.Derivation, gradients.OK())
	// Output: Zhou's BP (5.10 to 5.15) true
}

func TestGradcheckPassesEveryDesign(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for seed := range uint64(24) {
		d := book.Design{
			Activation: []models.Activation{models.Sigmoid, models.Tanh, models.ReLU}[seed%3],
			Loss:       []book.Loss{book.Squared, book.Softmax, book.Binary, book.PerceptronLoss}[seed/3%4],
			Float32:    seed/12%2 == 1, Batch: 1 + random.IntN(5), Seed: seed,
		}
		for len(d.Sizes) < 2 || d.Loss != book.PerceptronLoss && random.IntN(3) > 0 {
			d.Sizes = append(d.Sizes, 2+random.IntN(8))
		}
		subject, err := d.Declare()
		require.NoError(t, err)
		gradients, err := book.Gradcheck(t.Context(), subject)
		require.NoError(t, err)
		require.True(t, gradients.OK(), "%+v\n%v", d, gradients)
		require.Len(t, gradients.Params, 2*len(d.Sizes)-2)
		ofTheBook := d.Loss == book.PerceptronLoss || d.Loss == book.Squared && d.Activation == models.Sigmoid
		require.Equal(t, ofTheBook, gradients.Params[0].AutodiffDerivation != nil)
	}
}

func TestGradcheckFailsAGraphThatIsNotWhatItClaims(t *testing.T) {
	subject, err := book.Design{Sizes: []int{2, 3, 1}}.Declare()
	require.NoError(t, err)
	output := &subject.Book.Layers[1]
	output.Bias, output.Threshold = output.Threshold, nil
	gradients, err := book.Gradcheck(t.Context(), subject)
	require.NoError(t, err)
	require.False(t, gradients.OK())
	require.Contains(t, gradients.String(), "FAILED: output.threshold has the wrong sign")
}

func TestAGradientOfNaNFailsAndIsStillJSON(t *testing.T) {
	subject, err := book.Design{Sizes: []int{2, 2}, Loss: book.Binary}.Declare()
	require.NoError(t, err)
	subject.Params[0].Value().Data().([]float64)[0] = math.NaN()
	gradients, err := book.Gradcheck(t.Context(), subject)
	require.NoError(t, err)
	require.False(t, gradients.OK())
	text, err := json.Marshal(gradients)
	require.NoError(t, err)
	require.Contains(t, string(text), `"error":null`)
}

func TestDeclareModelBuildsTheModelsOwnNetwork(t *testing.T) {
	inputs, err := data.TableFromRows([][]float64{{0, 1}, {1, 0}, {2, 2}, {3, 1}})
	require.NoError(t, err)
	classes := data.Texts("class", []string{"a", "b", "c", "a"})
	deep := []int{3, 4, 5, 3, 4, 5, 3, 4, 5, 6, 7}
	model, err := models.MLP{Hidden: deep, Activation: models.Tanh, Epochs: 3, Inputs: data.InputOptions{Scaling: data.Raw}}.Fit(t.Context(), inputs, classes)
	require.NoError(t, err)
	subject, err := book.DeclareModel(model, 1, 0)
	require.NoError(t, err)

	g := subject.Cost.Graph()
	machine, err := graph.NewMachine(g)
	require.NoError(t, err)
	require.NoError(t, machine.RunAll())
	valueOf := func(n *G.Node) []float64 {
		values, err := graph.Float64s(n.Value())
		require.NoError(t, err)
		return values
	}
	row, err := data.TableFromRows([][]float64{valueOf(g.ByName("x")[0])})
	require.NoError(t, err)
	p, err := model.Probabilities(t.Context(), row)
	require.NoError(t, err)
	require.InDelta(t, -math.Log(p.Values[int(valueOf(g.ByName("y")[0])[0])]), valueOf(subject.Cost)[0], 1e-5)

	layers, err := book.LayersOfModel(model)
	require.NoError(t, err)
	for n, units := range append(deep, 3) {
		require.Len(t, layers[n].Biases, units)
	}
}

func TestDesignsThatAreRefused(t *testing.T) {
	for want, d := range map[string]book.Design{
		"the sizes are [3]":         {Sizes: []int{3}},
		"the sizes are [3 0]":       {Sizes: []int{3, 0}},
		`unknown activation "mish"`: {Sizes: []int{3, 2}, Activation: "mish"},
		`unknown loss "hinge"`:      {Sizes: []int{3, 2}, Loss: "hinge"},
		"no hidden layer":           {Sizes: []int{3, 2, 1}, Loss: book.PerceptronLoss},
		"a softmax of 1 output":     {Sizes: []int{3, 1}, Loss: book.Softmax},
		"weights are more than":     {Sizes: []int{1 << 30, 1 << 30}},
		"is too large to check":     {Sizes: []int{3, 2}, Batch: 1 << 30},
	} {
		_, err := d.Declare()
		assert.ErrorContains(t, err, want)
	}
}
