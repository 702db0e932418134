package models_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

// must unwraps the results of a call that the test does not expect to fail.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(t *testing.T, text string) *data.Table {
	t.Helper()
	return must(files.Read(t.Context(), strings.NewReader(text), files.Options{}))
}

func split(t *testing.T, table *data.Table, target string) (*data.Table, *data.Column) {
	t.Helper()
	x, y, err := table.SplitTarget(target)
	require.NoError(t, err)
	return x, y
}

func iris(t *testing.T) (*data.Table, *data.Column) {
	t.Helper()
	return split(t, must(files.ReadFile(t.Context(), "../samples/iris.csv", files.Options{})), "")
}

// line is 20 rows, x = −0.95, −0.85, ..., 0.95, with one label below 0 and another above.
func line[T any](below, above T) (x *data.Table, labels []T) {
	var values []float64
	for i := range 20 {
		values = append(values, float64(2*i-19)/20)
		labels = append(labels, map[bool]T{true: below, false: above}[i < 10])
	}
	return must(data.NewTable(data.Numbers("x", values))), labels
}

// prices has a number, a text, and a target that is exactly linear in them.
func prices(rows int) (*data.Table, *data.Column) {
	random := rand.New(rand.NewPCG(1, 2))
	area, city, price := make([]float64, rows), make([]string, rows), make([]float64, rows)
	for i := range rows {
		area[i], city[i] = 30+100*random.Float64(), "Lyon"
		price[i] = 50_000 + 2000*area[i]
		if random.IntN(2) == 0 {
			city[i], price[i] = "Paris", price[i]+80_000
		}
	}
	return must(data.NewTable(data.Numbers("area", area), data.Texts("city", city))), data.Numbers("price", price)
}

func fileOf(t *testing.T, m *models.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, m.Write(&file))
	return file.Bytes()
}

func weightsOf(m *models.Model) map[string][]float64 {
	params, weights := must(m.Params()), map[string][]float64{}
	for _, name := range params.Names() {
		weights[name] = params.Values(name)
	}
	return weights
}

// fold lists the rows to train on and to test on, of which every fifth is tested.
func fold(rows, k int) (train, test []int) {
	for row := range rows {
		if row%5 == k {
			test = append(test, row)
		} else {
			train = append(train, row)
		}
	}
	return train, test
}
