package data

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestParseNumber(t *testing.T) {
	swapMarks := strings.NewReplacer(".", ",", ",", ".")
	for cell, want := range map[string]float64{
		"1.5": 1.5, " -.5 ": -0.5, "+3.": 3, "1.5E-3": 0.0015, "1,234.5": 1234.5, "1 234 567": 1234567, "1'234": 1234,
		"12,34,567": 1234567, "−2": -2, "(2.5)": -2.5, "2.5-": -2.5, "-$1,000": -1000, "5 €": 5, "12.5%": 0.125,
		"７２": 72, "-inf": math.Inf(-1), "1e999": math.Inf(1),
	} {
		for mark, cell := range map[rune]string{'.': cell, ',': swapMarks.Replace(cell)} {
			got, ok := ParseNumber(cell, mark)
			assert.True(t, ok, cell)
			assert.Equal(t, want, got, cell)
		}
	}
	for _, cell := range []string{"0x10", "1_000", "1e1_0", "1e", "e5", "1,5", "0,123", "1.2.3", "2024-01", "--1", "$", "1 2", "(-1)"} {
		assert.False(t, parses(cell, '.'), cell)
	}
}

func TestParserAgreesWithStrconvAndKeepsSpellings(t *testing.T) {
	number := rapid.StringMatching(`[-+]?([0-9]{1,25}|[0-9]{1,7}\.[0-9]{0,8}|\.[0-9]{1,15})([eE][-+]?[0-9])?`)
	rapid.Check(t, func(t *rapid.T) {
		cells := rapid.SliceOfN(number, 20, 40).Draw(t, "cells")
		column := parsed("c", cells...)
		values, err := column.Floats()
		require.NoError(t, err)
		for row, cell := range cells {
			want, err := strconv.ParseFloat(cell, 64)
			require.NoError(t, err)
			require.Equal(t, math.Float64bits(want), math.Float64bits(values[row]), cell)
			require.Equal(t, cell, column.Text(row))
		}
	})
}

func counting(n int) []string {
	cells := make([]string, n)
	for i := range cells {
		cells[i] = strconv.Itoa(i)
	}
	return cells
}

func TestStrayWordsAreErrors(t *testing.T) {
	for want, cells := range map[string][]string{
		`row 1, column "c": "oops" is not a number`:    {"oops", "1", "2"},
		`row 9001, column "c": "12a" is not a number`:  append(counting(9000), "12a"),
		`row 31, column "c": "broken" is not a number`: append(counting(30), slices.Repeat([]string{"broken"}, 40)...),
		`"1,234" may have a decimal comma`:             {"1,234", "5"},
		`"2,5" does not use the same decimal mark`:     {"1.5", "2,5"},
	} {
		column := parsed("c", cells...)
		assert.Equal(t, Number, column.Kind())
		assert.ErrorContains(t, errorOf(FitInputs(table(t, column), nil, InputOptions{})), want)
		assert.ErrorContains(t, errorOf(FitTarget(column, nil, Auto)), want)
	}
	assert.Equal(t, Text, parsed("doors", slices.Repeat([]string{"2", "3", "4", "5more"}, 10)...).Kind())
}

func TestMissingMarkers(t *testing.T) {
	assert.Equal(t, []int{0}, parsed("n", "1", "", "NA", "?", "None", "-", "Null").Present())
	assert.Equal(t, []int{0, 3, 4}, parsed("t", "None", "", "NA", "-", "brick").Present())
}

func FuzzParser(f *testing.F) {
	f.Add("007|1.50|(1,234.5)|NA|x")
	f.Fuzz(func(t *testing.T, line string) {
		cells := strings.Split(strings.ToValidUTF8(line, ""), "|")
		tab := table(t, parsed("c", cells...))
		e, err := FitInputs(tab, nil, InputOptions{})
		if err != nil {
			return
		}
		m := encode(t, e, tab)
		require.Equal(t, len(cells), m.Rows)
		require.True(t, bounded(m.Values...))
	})
}
