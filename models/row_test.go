package models_test

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

// orders has every kind of column, with gaps, and many towns.
func orders(t *testing.T, seed uint64) *data.Table {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	text := []string{"amount,plan,town,since,member,late,cost"}
	for range 600 {
		amount, town := random.IntN(500), random.IntN(90+int(seed))
		cells := []string{
			fmt.Sprint(amount), []string{"basic", "pro", "Team"}[random.IntN(3)], fmt.Sprint("t", town),
			time.Date(2024, 1, 1+random.IntN(900), 0, 0, 0, 0, time.UTC).Format(time.DateOnly), fmt.Sprint(random.IntN(2) == 0),
			map[bool]string{true: "yes", false: "no"}[amount+3*town+random.IntN(200) > 450], fmt.Sprint(amount + town + random.IntN(50)),
		}
		cells[random.IntN(5)] = []string{"", "NA", "-999"}[random.IntN(2+int(seed%2))]
		text = append(text, strings.Join(cells, ","))
	}
	options := files.Options{Missing: []string{"-999"}[:seed%2]}
	return must(files.Read(t.Context(), strings.NewReader(strings.Join(text, "\n")), options))
}

// spellings lists Go values that mean what a cell of the file does.
func spellings(cell string, listedAsMissing bool) []any {
	number, isNumber := data.ParseNumber(cell, '.')
	date, err := time.Parse(time.DateOnly, cell)
	switch {
	case cell == "" && listedAsMissing:
		return []any{-999, "-999", nil}
	case cell == "":
		return []any{nil, "", "NA", math.NaN(), (*int)(nil), sql.NullString{}, (*sql.NullTime)(nil)}
	case isNumber:
		return []any{cell, number, int(number), uint16(number), float32(number), &number, json.Number(cell), "$" + cell, sql.NullFloat64{Float64: number, Valid: true}}
	case err == nil:
		return []any{cell, date, &date, date.Format("2 Jan 2006")}
	case cell == "true" || cell == "false":
		return []any{cell, cell == "true"}
	}
	return []any{cell, " " + strings.ToUpper(cell), &cell, []byte(cell)}
}

func TestARowPredictsAsItsTableDoes(t *testing.T) {
	for seed, target := range []string{"late", "late", "cost", "cost"} {
		x, y := split(t, orders(t, uint64(seed)), target)
		m := must(models.Read(bytes.NewReader(fileOf(t, must(models.Ensemble{Epochs: 2}.Fit(t.Context(), x, y))))))
		table, random := orders(t, uint64(seed)+10), rand.New(rand.NewPCG(uint64(seed), 2))
		want := must(m.Predict(t.Context(), table))
		if target == "late" {
			want = must(m.PredictWithProbabilities(t.Context(), table))
		}
		for i := range table.Len() {
			row := data.Row{"unused": []int{1}}
			for _, column := range table.Columns() {
				values := spellings(column.Text(i), seed%2 == 1)
				row[[]string{column.Name(), strings.ToUpper(column.Name())}[i%2]] = values[random.IntN(len(values))]
			}
			got, err := m.PredictRow(row)
			require.NoError(t, err, row)
			if town := must(table.Column("town")).Text(i); len(town) == len("t100") {
				require.Contains(t, got.Unknown, "town")
			} else if town == "" {
				require.NotContains(t, got.Unknown, "town")
			}
			if target == "late" {
				require.InDeltaSlice(t, want.Probabilities.Row(i), got.Probabilities, 1e-5, row)
				require.Equal(t, want.Classes[i], got.Class)
			} else {
				require.InEpsilon(t, want.Values[i], got.Value, 1e-4, row)
			}
		}
	}
}

func TestBadRowsNameTheCause(t *testing.T) {
	x, y := prices(60)
	m := must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y))
	for want, row := range map[string]data.Cells{
		`no key of its own for "city"`: data.Row{"area": 1},
		`"wide" is not a number`:       data.Row{"area": "wide", "city": nil},
		"cannot be a []int":            data.Row{"area": []int{1}, "city": nil},
		"infinite or too large":        data.Row{"area": math.Inf(1), "city": nil},
		`"city" was given a bool`:      data.Row{"area": 1, "city": true},
		"is a date":                    data.Row{"area": time.Now(), "city": nil},
		`"city" was given a number`:    data.Floats{1, 2},
		"1 numbers, but there are 2 ":  data.Floats{1},
		"nil":                          nil,
	} {
		_, err := m.PredictRow(row)
		assert.ErrorContains(t, err, want)
	}
	_, err := must(models.Load("testdata/gru.safetensors")).PredictRow(data.Floats{1})
	assert.ErrorContains(t, err, "Forecast")
	_, err = new(models.Model).PredictRow(data.Floats{1})
	assert.ErrorContains(t, err, "no weights")
}

func TestAnImageIsARowOfPixels(t *testing.T) {
	m := must(models.Load("testdata/lenet.safetensors"))
	in := m.Inputs.Columns[0]
	pixels := make([]byte, in.Width())
	_, _ = rand.NewChaCha8([32]byte{}).Read(pixels)
	want := must(m.Probabilities(t.Context(), must(data.NewTable(data.Images(in.Name, pixels, in.Shape...)))))
	assert.Equal(t, want.Values, must(m.PredictRow(data.Row{in.Name: pixels})).Probabilities)
}

func TestMemoryDoesNotGrowWithCallersOrBatchSizes(t *testing.T) {
	x, y := prices(400)
	m := must(models.MLP{Hidden: []int{256, 256}, Epochs: 1}.Fit(t.Context(), x, y))
	want := must(m.Predict(t.Context(), x)).Values
	live := func() int {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int(memory.HeapAlloc)
	}
	before := live()
	var callers sync.WaitGroup
	rows := x.Columns()[0].Present()
	for size := range rows {
		callers.Go(func() {
			assert.InEpsilonSlice(t, want[:size+1], must(m.Predict(t.Context(), must(x.Subset(rows[:size+1])))).Values, 1e-4)
		})
	}
	callers.Wait()
	// The hidden values of all nine sizes of plan take 1 MiB.
	assert.Less(t, live()-before, (2+2*runtime.GOMAXPROCS(0))<<20)
	runtime.KeepAlive(m)
}

func ExampleModel_PredictRow() {
	model, err := models.Load("testdata/mlp.safetensors")
	if err != nil {
		panic(err)
	}
	named, err := model.PredictRow(data.Row{"sepal_length": 5.1, "sepal_width": nil, "petal_length": "1.4", "petal_width": 0.2})
	fmt.Println(named.Class, err)
	inOrder, err := model.PredictRow(data.Floats{7.7, 3.0, 6.1, 2.3})
	fmt.Println(inOrder.Class, err)
	// Output:
	// setosa <nil>
	// virginica <nil>
}

func BenchmarkPredictRow(b *testing.B) {
	x, y := prices(1000)
	for name, learner := range map[string]models.Learner{"mlp": models.MLP{Epochs: 1}, "ensemble": models.Ensemble{}} {
		m, row := must(learner.Fit(b.Context(), x, y)), data.Row{"area": 50, "city": "Lyon"}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.RunParallel(func(loop *testing.PB) {
				for loop.Next() {
					must(m.PredictRow(row))
				}
			})
		})
	}
}

func TestPredictRowNamesNumbersFarOutOfRange(t *testing.T) {
	x, y := prices(50)
	m := must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y))
	for area, want := range map[any][]string{80: nil, "200": nil, 9000: {"area"}, "-500": {"area"}} {
		require.Equal(t, want, must(m.PredictRow(data.Row{"area": area, "city": "Lyon"})).OutOfRange, area)
	}
}
