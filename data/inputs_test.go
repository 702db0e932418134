package data

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// reloaded passes an encoder through JSON, as a model file does.
func reloaded[E any](t testing.TB, e *E) *E {
	text, err := json.Marshal(e)
	require.NoError(t, err)
	loaded := new(E)
	require.NoError(t, json.Unmarshal(text, loaded))
	return loaded
}

func fit(t testing.TB, options InputOptions, columns ...*Column) *InputEncoder {
	e, err := FitInputs(table(t, columns...), nil, options)
	require.NoError(t, err)
	return reloaded(t, e)
}

func encode(t testing.TB, e *InputEncoder, tab *Table) Matrix[float64] {
	m, err := EncodeInputs[float64](e, tab)
	require.NoError(t, err)
	return m
}

func TestScalingsUseTheGivenRowsOnly(t *testing.T) {
	tab := table(t, Numbers("x", []float64{2, 6, math.NaN(), 10}))
	for scaling, want := range map[Scaling][]float64{"": {-1, 1, 0, 3}, MinMax: {0, 1, 0.5, 2}, Raw: {2, 6, 4, 10}} {
		e, err := FitInputs(tab, []int{0, 1, 2}, InputOptions{Scaling: scaling})
		require.NoError(t, err)
		assert.Equal(t, want, encode(t, reloaded(t, e), tab).Values)
	}
	assert.ErrorContains(t, errorOf(FitInputs(tab, nil, InputOptions{Scaling: "log"})), "unknown scaling")
	assert.ErrorContains(t, errorOf(FitInputs(tab, []int{}, InputOptions{})), "no rows")
}

func TestConstantColumnStaysAtZero(t *testing.T) {
	e := fit(t, InputOptions{}, Numbers("x", []float64{0.1, 0.1, 0.1}))
	assert.Equal(t, []float64{0, 0}, encode(t, e, table(t, Numbers("x", []float64{0.1, 1e9}))).Values)
}

func TestLevelsAreBoundedAndUnseenOnesAreZeros(t *testing.T) {
	e := fit(t, InputOptions{MaxLevels: 2}, Texts("c", []string{"z", "z", "b", "b", "a", ""}))
	later := table(t, Texts("c", []string{"b", "z", "a", "new", "", "Z"}))
	assert.Equal(t, []float64{1, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1}, encode(t, e, later).Values)
}

func TestLetterCaseOfCategories(t *testing.T) {
	for _, c := range []struct{ cells, want []string }{
		{[]string{"yes", "YES", "yes", "no", "No", "no"}, []string{"no", "yes"}},
		{[]string{"Y", "y", "Y", "N", "n", "N"}, []string{"N", "Y"}},
		{[]string{"No", "NO", "No", "si", "Si", "Si"}, []string{"No", "Si"}},
		{[]string{"iPhone", "iphone", "iPhone", "Pixel"}, []string{"Pixel", "iPhone"}},
		{[]string{"Aa", "aa", "AA"}, []string{"AA", "Aa", "aa"}},
		{[]string{"mW", "MW", "none"}, []string{"MW", "mW", "none"}},
	} {
		column := Texts("c", c.cells)
		assert.Equal(t, c.want, fit(t, InputOptions{}, column).Columns[0].Levels)
		e := fitTarget(t, column, Auto)
		assert.Equal(t, c.want, e.Classes)
		assert.NoError(t, errorOf(e.Indices(column)))
	}
}

func TestAnAlphabetKeepsItsCase(t *testing.T) {
	letters := strings.Split(strings.Repeat("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", 2), "")
	assert.Len(t, fitTarget(t, Texts("letter", letters), Auto).Classes, 52)
}

func TestNumbersAreNoCategories(t *testing.T) {
	e := fit(t, InputOptions{}, Texts("c", []string{"red", "none", "red"}))
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, Numbers("c", []int{1})))), `column "c" holds numbers`)
	assert.Equal(t, []float64{0, 0}, encode(t, e, table(t, Numbers("c", []float64{math.NaN()}))).Values)

	e = fit(t, InputOptions{}, Texts("doors", []string{"2", "5more", "2"}))
	assert.Equal(t, []float64{1, 0}, encode(t, e, table(t, Numbers("doors", []int{2}))).Values)
}

func TestUnfamiliarCells(t *testing.T) {
	e := fit(t, InputOptions{}, parsed("share", "0%", "10%"), Texts("c", []string{"red", "green"}))
	found, err := e.Unfamiliar(table(t, parsed("share", "15%", "5", "", "-1e30"), Texts("c", []string{"RED", "", "blue", "green"})))
	require.NoError(t, err)
	assert.Equal(t, []Unfamiliar{
		{e.Columns[0], 2, 1, "5", OutOfRange}, {e.Columns[0], 1, 2, "", NewlyMissing},
		{e.Columns[1], 1, 2, "blue", NewCategory}, {e.Columns[1], 1, 1, "", NewlyMissing},
	}, found)
}

func TestTextsAreReadWithTheTrainingMark(t *testing.T) {
	later := table(t, Texts("x", []string{"1,300", "300,0", "8.500", "0.5", ""}))
	for mark, want := range map[rune][]float64{'.': {1300, 300, 8.5, 0.5, 2}, ',': {1.3, 300, 8500, 0.5, 2}} {
		p := Parser{Name: "x", Decimal: mark}
		p.Add("2")
		assert.Equal(t, want, encode(t, fit(t, InputOptions{Scaling: Raw}, p.Column()), later).Values)
	}
	assert.ErrorContains(t, errorOf(later.columns[0].Floats()), "give the column as numbers")
}

func TestASubsetCarriesOnlyItsOwnTexts(t *testing.T) {
	cells := counting(5000)
	for i := range cells {
		cells[i] = "$" + cells[i]
	}
	few, err := parsed("x", append(cells, "")...).Subset([]int{4321, 5000, 7, 4321})
	require.NoError(t, err)
	assert.Equal(t, []string{"", "$4321", "$7"}, few.levels)
	assert.Equal(t, []int32{1, missingCode, 2, 1}, few.codes)
}

func TestTextColumnThatLooksNumericLater(t *testing.T) {
	e := fit(t, InputOptions{}, Texts("c", []string{"007", "1.50", "7", "None"}))
	for _, c := range []struct {
		cells []string
		want  []float64
	}{
		{[]string{"7", "007", "1.50", "1.5"}, []float64{0, 0, 1, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0}},
		{[]string{"", "NA"}, make([]float64, 8)},
		{[]string{"None"}, []float64{0, 0, 0, 1}},
		{[]string{"7", "7", "word"}, []float64{0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0}},
	} {
		assert.Equal(t, c.want, encode(t, e, table(t, parsed("c", c.cells...))).Values, c.cells)
	}
}

func TestColumnsLeftOut(t *testing.T) {
	columns := []*Column{
		Numbers("from 1", []int{1, 2, 3, 4, 5}), Numbers("from 0", []int{0, 1, 2, 3, 4}),
		Texts("name", []string{"a", "b", "c", "d", "e"}), parsed("empty", "", "", "", "", ""), Numbers("x", []int{1, 2, 3, 5, 4}),
	}
	assert.Equal(t, []string{"x"}, fit(t, InputOptions{}, columns...).Names())
	assert.Equal(t, []string{"name", "x"}, fit(t, InputOptions{Use: []string{"Name"}}, columns...).Names())
	assert.Equal(t, []string{"from 1"}, fit(t, InputOptions{}, columns[0], columns[2]).Names())
	assert.ErrorContains(t, errorOf(FitInputs(table(t, columns[2]), nil, InputOptions{})), `"name": left out`)

	shuffled, err := table(t, columns...).Subset([]int{4, 2, 0, 1, 3})
	require.NoError(t, err)
	assert.Equal(t, []string{"x"}, fit(t, InputOptions{}, shuffled.Columns()...).Names())

	features, err := TableFromRows([][]float64{{1, 7}, {2, 8}, {3, 7}, {4, 8}, {5, 7}})
	require.NoError(t, err)
	assert.Equal(t, []string{"x1", "x2"}, fit(t, InputOptions{}, features.Columns()...).Names())
}

func TestRowCounters(t *testing.T) {
	series := func(name string, rows int, value func(i int) int) *Column {
		values := make([]int, rows)
		for i := range values {
			values[i] = value(i)
		}
		return Numbers(name, values)
	}
	for column, want := range map[*Column]string{
		series("customer", 12, func(i int) int { return 5001 + i }):       reasonCounter,
		series("newest first", 12, func(i int) int { return 900 - i }):    reasonCounter,
		series("shuffled", 17, func(i int) int { return 1 + i*5%17 }):     reasonCounter,
		series("with gaps", 60, func(i int) int { return 100 + i + i/3 }): reasonCounter,
		series("store_id", 12, func(i int) int { return i % 4 }):          "",
		series("id", 12, func(i int) int { return i * 37 % 101 }):         "",
		series("year", 60, func(i int) int { return 1960 + i }):           "",
		series("area, sorted", 60, func(i int) int { return 40 + i*i }):   "",
	} {
		other := series("other", column.Len(), func(i int) int { return i % 2 })
		assert.Equal(t, want, fit(t, InputOptions{}, column, other).Columns[0].LeftOut, column.name)
		assert.Empty(t, fit(t, InputOptions{Use: []string{column.name}}, column, other).Columns[0].LeftOut, column.name)
		assert.Empty(t, fit(t, InputOptions{}, column).Columns[0].LeftOut, column.name)

		rows := slices.Delete(allRows(column.Len()), 3, 5)
		slices.Reverse(rows)
		fold, err := table(t, column, other).Subset(rows)
		require.NoError(t, err)
		assert.Equal(t, want, fit(t, InputOptions{}, fold.Columns()...).Columns[0].LeftOut, column.name)
	}
}

func TestColumnsMatchByName(t *testing.T) {
	a, b := Numbers("a", []int{1}), Numbers("b", []int{2})
	e := fit(t, InputOptions{Scaling: Raw}, a, b)
	assert.Equal(t, []float64{1, 2}, encode(t, e, table(t, b.Renamed("B"), Texts("extra", []string{"?"}), a)).Values)
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, a))), `no column "b"`)
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, a, parsed("b", "oops")))), `row 1, column "b": "oops"`)

	e = fit(t, InputOptions{}, a, b.Renamed("A"))
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, a))), "cannot be both")

	e = fit(t, InputOptions{}, a.Renamed("x2"), parsed("x3", ""))
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, a.Renamed("x1"), b.Renamed("x2")))), `no column "x3"`)
}

func TestHugeValuesAreNamed(t *testing.T) {
	e := fit(t, InputOptions{}, Numbers("x", []float64{0, 1e-20}))
	for _, cell := range []string{"inf", "-1e39", "1e30"} {
		err := errorOf(EncodeInputs[float32](e, table(t, parsed("x", "0", cell))))
		assert.ErrorContains(t, err, `row 2, column "x": "`+cell+`"`)
	}
}

func TestEncodingAcrossBlocks(t *testing.T) {
	const rows = 3*blockRows + 5
	var numbers, want []float64
	var texts []string
	for i := range rows {
		numbers, texts = append(numbers, float64(-i)), append(texts, []string{"a", "b"}[i%2])
		want = append(want, float64(-i), 0.2, 1, float64(1-i%2), float64(i%2))
	}
	columns := []*Column{Numbers("n", numbers), Images("i", slices.Repeat([]byte{51, 255}, rows), 1, 2), Texts("t", texts)}
	e := fit(t, InputOptions{Scaling: Raw}, columns...)
	assert.Equal(t, want, encode(t, e, table(t, columns...)).Values)

	columns[1] = Images("i", make([]byte, 2*rows), 2, 1)
	assert.ErrorContains(t, errorOf(EncodeInputs[float32](e, table(t, columns...))), "[2 1], but training used [1 2]")
}

func TestDamagedEncodersAreRefused(t *testing.T) {
	for _, columns := range []string{
		``, `{"name":"a","kind":"time"}`, `{"name":"a","kind":"date","periods":[0]}`,
		`{"name":"a","kind":"text","levels":["x"],"effects":{"categories":["x"],"width":2,"values":[1]}}`, `{"name":"a","kind":"text"}`, `{"name":"a","kind":"text","levels":["x","x"]}`,
		`{"name":"a","kind":"image","shape":[-2,-2]}`, `{"name":"a","kind":"number","scale":-1}`,
		`{"name":"a","kind":"number"},{"name":"a","kind":"number"}`,
	} {
		assert.Error(t, json.Unmarshal([]byte(`{"columns":[`+columns+`]}`), new(InputEncoder)), columns)
	}
	for _, fields := range []string{
		`"task":"auto"`, `"task":"regress"`, `"task":"classify","classes":["a"]`, `"task":"classify","classes":["a","a"]`,
		`"task":"classify","classes":["1","2"],"values":[1,2,3]`,
	} {
		assert.Error(t, json.Unmarshal([]byte(`{"name":"y",`+fields+`}`), new(TargetEncoder)), fields)
	}
}

func BenchmarkEncodeImages(b *testing.B) {
	images := Images("image", make([]byte, 60_000*784), 28, 28)
	e, tab := fit(b, InputOptions{}, images), table(b, images)
	for b.Loop() {
		require.NoError(b, errorOf(EncodeInputs[float32](e, tab)))
	}
}
