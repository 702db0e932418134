package models_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

// gorgonia 549
func TestManyGoroutinesPredictAnyRows(t *testing.T) {
	x, _ := iris(t)
	m := must(models.Load("testdata/mlp.safetensors"))
	want := must(must(models.Load("testdata/mlp.safetensors")).Probabilities(t.Context(), x))
	var callers sync.WaitGroup
	for seed := range uint64(16) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 10 {
				rows := random.Perm(150)[:random.IntN(151)]
				got := must(m.Probabilities(t.Context(), must(x.Subset(rows))))
				assert.Equal(t, len(rows), got.Rows)
				for i, row := range rows {
					assert.InDeltaSlice(t, want.Row(row), got.Row(i), 1e-6)
				}
			}
		})
	}
	callers.Wait()
}

func TestBlocksKeepOrderAndRowNumbers(t *testing.T) {
	x, y := prices(400_000)
	rows, _ := fold(100, 0)
	m := must(models.MLP{Hidden: []int{}, Optimizer: optim.SGD{}}.FitRows(t.Context(), x, y, rows))
	got := must(m.Predict(t.Context(), x)).Values
	require.Len(t, got, x.Len())
	var worst float64
	for row, want := range must(y.Floats()) {
		worst = max(worst, math.Abs(got[row]/want-1))
	}
	assert.Less(t, worst, 1e-3)

	area := make([]float64, x.Len())
	area[399_999] = math.Inf(1)
	_, err := m.Predict(t.Context(), must(must(x.Drop("area")).With(data.Numbers("area", area))))
	assert.ErrorContains(t, err, `row 400000, column "area"`)
}

func TestBadTablesAreNamed(t *testing.T) {
	x, y := iris(t)
	m := must(models.Load("testdata/mlp.safetensors"))
	_, err := m.Predict(t.Context(), must(x.Drop("petal_width")))
	require.ErrorContains(t, err, `no column "petal_width"`)
	_, err = m.Predict(t.Context(), nil)
	require.ErrorContains(t, err, "no table")
	_, err = new(models.Model).Evaluate(t.Context(), x, y)
	require.ErrorContains(t, err, "no weights")
	_, err = m.Evaluate(t.Context(), must(x.Subset([]int{0})), data.Texts("species", []string{"rose"}))
	require.ErrorContains(t, err, `"rose" is not one of the classes`)
	_, err = m.Predict(t.Context(), must(data.TableFromRows([][]float64{{5, 3, 1, 0}, {2e38, -1e38, 3e38, 2e38}}, x.Names()...)))
	assert.ErrorContains(t, err, "row 2: the prediction overflows")
}

func TestHeaderlessTablesMayLackTheirTarget(t *testing.T) {
	table := parse(t, "0.5,0,-1\n0.1,0,-2\n0.3,1,1\n0.4,1,2\n")
	x, y := split(t, table, "2")
	m := must(models.MLP{}.Fit(t.Context(), x, y))
	for _, later := range []*data.Table{table, parse(t, "0.5,-1\n0.1,-2\n0.3,1\n0.4,2\n")} {
		assert.Equal(t, []string{"0", "0", "1", "1"}, must(m.Predict(t.Context(), later)).Classes)
	}
}

func TestClassScores(t *testing.T) {
	m := must(models.Load("testdata/mlp.safetensors"))
	x, _ := iris(t)
	x = must(x.Subset([]int{0, 1, 2, 100}))
	got := must(m.Evaluate(t.Context(), x, data.Texts("y", []string{"setosa", "setosa", "versicolor", "virginica"})))
	p := must(m.Probabilities(t.Context(), x))
	assert.InDelta(t, 0.75, got.Accuracy, 0)
	assert.InDelta(t, -math.Log(p.Row(0)[0]*p.Row(1)[0]*p.Row(2)[1]*p.Row(3)[2])/4, got.LogLoss, 1e-12)
	assert.InDelta(t, 0.5, got.Constant.Accuracy, 0)
	assert.InDelta(t, 1.5*math.Ln2, got.Constant.LogLoss, 1e-12)
}

func TestQuantityScores(t *testing.T) {
	x, y := split(t, parse(t, "x,y\n-1.5,-1.5\n0,0\n1,1\n2,2\n"), "y")
	identity := must(models.MLP{Hidden: []int{}, Optimizer: optim.SGD{}}.Fit(t.Context(), x, y))

	// The errors are 0.5, 0.5, 0 and 1, and the squares about the mean add up to 29.1875.
	x, y = split(t, parse(t, "x,y\n2.5,3\n0,-0.5\n2,2\n8,7\n"), "y")
	got := must(identity.Evaluate(t.Context(), x, y))
	assert.InDeltaSlice(t, []float64{math.Sqrt(0.375), 0.5, 1 - 1.5/29.1875}, []float64{got.RMSE, got.MAE, got.R2}, 1e-4)
	assert.InDeltaSlice(t, []float64{math.Sqrt(29.1875 / 4), 8.5 / 4, 0}, []float64{got.Constant.RMSE, got.Constant.MAE, got.Constant.R2}, 1e-12)

	text := string(must(json.Marshal(must(identity.Evaluate(t.Context(), x, data.Numbers("y", []float64{0.1, 0.1, 0.1, 0.1}))))))
	assert.Contains(t, text, `"rmse"`)
	assert.NotContains(t, text, `"r2"`)
	assert.NotContains(t, text, `"accuracy"`)
}
