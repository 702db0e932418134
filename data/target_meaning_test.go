package data

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func chosen(t testing.TB, target *Column, inputs ...*Column) *TargetEncoder {
	e, err := ChooseTarget(t.Context(), target, TargetOptions{Inputs: table(t, inputs...)})
	require.NoError(t, err)
	return reloaded(t, e)
}

func TestInputsShowWhichSpellingsAreClasses(t *testing.T) {
	for _, c := range []struct {
		written []string
		centres []float64 // of the input, for each spelling
		want    []string
	}{
		{[]string{"EU", "NA", "APAC"}, []float64{0, 3, 6}, []string{"APAC", "EU", "NA"}},
		{[]string{"EU", "NA", "APAC"}, []float64{0, 0, 0}, []string{"APAC", "EU", "NA"}},
		{[]string{"EU", "NA", "APAC", "NA"}, []float64{0, 0, 6, 6}, []string{"APAC", "EU"}},
		{[]string{"eng", "nan", "deu"}, []float64{0, 3, 6}, []string{"deu", "eng", "nan"}},
		{[]string{"yes", "NA", "no"}, []float64{0, 3, 6}, []string{"no", "yes"}},
		{[]string{"cat", "NA", "dog", "NA"}, []float64{0, 0, 6, 6}, []string{"cat", "dog"}},
		{[]string{"cat", "NA", "dog"}, []float64{0, 6, 6}, []string{"cat", "dog"}},
		{[]string{"CO", "Co", "NO", "No"}, []float64{0, 3, 6, 9}, []string{"CO", "Co", "NO", "No"}},
		{[]string{"cat", "cat", "Cat", "dog"}, []float64{0, 0, 0, 6}, []string{"cat", "dog"}},
		{[]string{"yes", "yes", "Y", "no"}, []float64{0, 0, 3, 6}, []string{"no", "yes"}},
		{[]string{"1", "1", "1.0", "2"}, []float64{0, 0, 0, 6}, []string{"1", "2"}},
		{[]string{"9007199254740992", "9007199254740993"}, []float64{0, 0}, []string{"9007199254740992", "9007199254740993"}},
	} {
		eachSeed(t, func(random *rand.Rand, rows int) {
			target := drawn("y", rows, func(row int) any { return c.written[row%len(c.written)] })
			e := chosen(t, target, drawn("x", rows, func(row int) any { return c.centres[row%len(c.written)] + random.NormFloat64() }))
			require.Equal(t, c.want, e.Classes)
			target = e.Reread(target)
			target, _ = target.Subset(target.Present())
			_, err := e.Indices(target)
			require.NoError(t, err)
		})
	}
}

func TestLongIntegersFromGoStayApart(t *testing.T) {
	e, err := FitTarget(Numbers("y", []int64{1 << 53, 1<<53 + 1}), nil, Auto)
	require.NoError(t, err)
	assert.Equal(t, []string{"9007199254740992", "9007199254740993"}, e.Classes)
}

func poisson(random *rand.Rand, mean float64) (count int) {
	for wait := random.ExpFloat64(); wait < mean; wait += random.ExpFloat64() {
		count++
	}
	return count
}

func TestCountsAreAQuantityAndNumberedClassesAreNot(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		x := normal(random, "x", rows)
		xs := floatsOf(t, x)
		for _, mean := range []float64{0.3, 1, 5} {
			counts := drawn("y", rows, func(row int) any { return poisson(random, mean*math.Exp(xs[row]/5)) })
			assert.Equal(t, Regress, chosen(t, counts, x).Task, mean)
		}
		even := drawn("y", rows, func(row int) any { return row % 5 })
		assert.Equal(t, Classify, chosen(t, even, drawn("x", rows, func(row int) any { return float64(row%5) + xs[row] })).Task)

		uneven := drawn("y", rows, func(int) any { return min(poisson(random, 1), 3) })
		classes, centres := floatsOf(t, uneven), []float64{0, 4, -4, 2}
		assert.Equal(t, Classify, chosen(t, uneven, drawn("x", rows, func(row int) any { return centres[int(classes[row])] + xs[row] })).Task)
	})
}

func TestACodeForAMissingTargetIsRefused(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		x := normal(random, "x", rows)
		refusal := func(code, low, width float64, inputs ...*Column) error {
			target := drawn("y", rows, func(row int) any {
				if row%15 == 0 {
					return code
				}
				return low + math.Round(width*random.Float64())
			})
			return errorOf(ChooseTarget(t.Context(), target, TargetOptions{Inputs: table(t, append(inputs, x)...)}))
		}
		assert.ErrorContains(t, refusal(-200, 0, 1000), "is -200 in")
		assert.ErrorContains(t, refusal(-1, 18, 70), "the Missing option")
		assert.ErrorContains(t, refusal(999, 0, 500), "is 999 in")
		assert.ErrorContains(t, refusal(8888, -40, 80), "is 8888 in")
		assert.NoError(t, refusal(0, 500, 100))
		assert.NoError(t, refusal(500, 0, 499), "a cap")
		assert.NoError(t, refusal(8888, -40, 80, drawn("won", rows, func(row int) any { return row%15 == 0 })))
	})
}

func TestTargetsInSeveralUnits(t *testing.T) {
	prices := func(other string) *Column {
		return drawn("y", 40, func(row int) any { return formatNumber(float64(row)+0.5, '.') + []string{"万", "万", other}[row%3] })
	}
	e, err := FitTarget(prices("亿"), nil, Auto)
	require.NoError(t, err)
	values, err := e.Floats(prices("亿"))
	require.NoError(t, err)
	assert.Equal(t, []float64{0.5, 1.5, 25_000}, values[:3])
	assert.ErrorContains(t, errorOf(e.Floats(prices(" kg"))), `row 3, column "y": "2.5 kg" is not in the unit of training, "万"`)
	assert.ErrorContains(t, errorOf(FitTarget(prices(" kg"), nil, Auto)), "mixes units")
}

func TestSplitsRefuseImpossiblyManyRows(t *testing.T) {
	assert.ErrorContains(t, errorOf(Folds(math.MaxInt, 2, nil, 0)), "limit")
	_, _, err := HoldOut(math.MaxInt, 0.5, nil, 0)
	assert.ErrorContains(t, err, "limit")
	assert.Error(t, NewMatrix[float32](math.MaxInt/2, 1).Validate())
}

func TestCountsInPacksAndManyNumberedClasses(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		x := normal(random, "x", rows)
		xs := floatsOf(t, x)
		assert.Equal(t, Regress, chosen(t, drawn("y", rows, func(int) any { return 6 * poisson(random, 1) }), x).Task)
		assert.Equal(t, Regress, chosen(t, drawn("y", rows, func(row int) any { return min(int(12*math.Abs(xs[row])), 30) }), x).Task)

		centres := floatsOf(t, normal(random, "", 40))
		clusters := drawn("x", rows, func(row int) any { return centres[row%40] + xs[row]/20 })
		assert.Equal(t, Classify, chosen(t, drawn("y", rows, func(row int) any { return row % 40 }), clusters).Task)

		topics := drawn("y", rows, func(int) any { return min(int(2*random.ExpFloat64()), 7) })
		words := drawn("x", rows, func(row int) any { return "w" + topics.Text([]int{row, row, row, random.IntN(rows)}[row%4]) })
		assert.Equal(t, Classify, chosen(t, topics, words).Task)
	})
}

func TestLateRowsWithNoLabelAreNoClass(t *testing.T) {
	const rows = 400
	x := drawn("x", rows, func(row int) any { return row % 2 })
	days := drawn("day", rows, func(row int) any { return dateOf(float64(19_000 + row)).Format("2006-01-02") })
	outcome := drawn("y", rows, func(row int) any { return []string{"won", "lost", "Won", "Lost", "NA", "NA"}[row%2+2*(row/160)] })
	assert.Equal(t, []string{"Lost", "Won"}, chosen(t, outcome, x, days).Classes)
}
