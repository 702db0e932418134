package data

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// drawn returns a column of what a function gives for each row, as a file would hold it.
func drawn(name string, rows int, cell func(row int) any) *Column {
	return formatted(name, "%v", rows, func(row int) any {
		value := cell(row)
		if number, ok := value.(float64); ok {
			return math.Round(number*1e4) / 1e4
		}
		return value
	})
}

func floatsOf(t testing.TB, c *Column) []float64 {
	values, err := c.Floats()
	require.NoError(t, err)
	return values
}

func surveyed(t testing.TB, target *Column, columns ...*Column) (*Survey, []InputColumn) {
	e, err := ChooseTarget(t.Context(), target, TargetOptions{Inputs: table(t, columns...)})
	require.NoError(t, err)
	s, err := NewSurvey(t.Context(), table(t, columns...), []*Column{target}, []*TargetEncoder{e}, nil)
	require.NoError(t, err)
	return s, fit(t, InputOptions{Survey: s}, columns...).Columns
}

// eachSeed runs a test on several random tables.
func eachSeed(t *testing.T, test func(random *rand.Rand, rows int)) {
	t.Helper()
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 7))
		test(random, 400+random.IntN(1200))
	}
}

func normal(random *rand.Rand, name string, rows int) *Column {
	return drawn(name, rows, func(int) any { return random.NormFloat64() })
}

func TestOrdinaryTablesShowNothing(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		columns := []*Column{drawn("id", rows, func(int) any { return 18 + random.IntN(60) }), drawn("zip", rows, func(int) any { return random.IntN(12) })}
		for i := range random.IntN(4) {
			columns = append(columns, normal(random, fmt.Sprint("x", i), rows))
		}
		age, last := floatsOf(t, columns[0]), floatsOf(t, columns[len(columns)-1])
		noise := random.Float64() / 4
		y := func(row int) float64 { return math.Sin(age[row]/10) + last[row]/4 + noise*random.NormFloat64() }
		for _, target := range []*Column{
			drawn("y", rows, func(row int) any { return y(row) }),
			drawn("y", rows, func(row int) any { return y(row) > 0.5 }),
			drawn("y", rows, func(row int) any { return age[row] > 40 }),
		} {
			s, got := surveyed(t, target, columns...)
			assert.Nil(t, s.Originals)
			assert.Empty(t, s.Group+s.Time)
			assert.Empty(t, s.Outliers[0])
			for _, c := range got {
				assert.Equal(t, 1, c.Width(), c)
			}
		}
	})
}

func TestCodesAreFoundByTheirEffect(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		count, first := 12+random.IntN(60), []int{1, 10_000, 1_500_000_000}[random.IntN(3)]
		effects := floatsOf(t, normal(random, "", count))
		shop, price := drawn("n", rows, func(int) any { return first + random.IntN(count) }), normal(random, "price", rows)
		shops, prices := floatsOf(t, shop), floatsOf(t, price)
		for name, y := range map[string]func(effect, price float64) any{
			"level": func(effect, price float64) any { return effect + price + random.NormFloat64()/4 },
			"slope": func(effect, price float64) any { return effect * price },
			"class": func(effect, _ float64) any { return effect > 0 },
		} {
			_, got := surveyed(t, drawn("y", rows, func(row int) any { return y(effects[int(shops[row])-first], prices[row]) }), shop, price)
			assert.Len(t, got[0].Levels, count, name)
		}
	})
}

func TestACodeWithATrendGetsBothReadings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	floor, jumps := drawn("floor", 1000, func(row int) any { return row % 40 }), floatsOf(t, normal(random, "", 40))
	_, got := surveyed(t, drawn("y", 1000, func(row int) any { return float64(row%40)/3 + jumps[row%40] + random.NormFloat64()/5 }), floor)
	require.Equal(t, "number from 0 to 39, and also a category with 40 values", got[0].Encoding())

	e := &InputEncoder{Columns: got}
	rows, err := NewRowEncoder(e)
	require.NoError(t, err)
	for _, value := range []float64{7, 7.5, 41, math.NaN()} {
		own, _, err := EncodeRow[float64](rows, Floats{value})
		require.NoError(t, err)
		assert.Equal(t, encode(t, e, table(t, Numbers("floor", []float64{value}))).Values, own)
		assert.Equal(t, value == 7, slices.Contains(own[1:], 1))
	}
}

func TestUniqueNumbersAreKeptIfTheyTellTheTarget(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		unique := random.Perm(50 * rows)[:rows]
		sorted, other := slices.Sorted(slices.Values(unique)), normal(random, "other", rows)
		others := floatsOf(t, other)
		leftOut := func(numbers []int, target func(row int) any) string {
			_, got := surveyed(t, drawn("y", rows, target), Numbers("n", numbers), other)
			return got[0].LeftOut
		}
		noisy := func(row int) float64 { return others[row] + random.NormFloat64() }
		assert.Equal(t, reasonID, leftOut(unique, func(row int) any { return noisy(row) }))
		assert.Empty(t, leftOut(sorted, func(row int) any { return float64(sorted[row]) + 100*noisy(row) }))
		assert.Empty(t, leftOut(unique, func(row int) any { return unique[row] > 25*rows == (others[row] > 0) }))
		assert.Empty(t, leftOut(sorted, func(row int) any { return row > rows/2 }))
		assert.Empty(t, leftOut(allRows(rows), func(row int) any { return float64(row)/50 + noisy(row) }))
		assert.Equal(t, reasonCounter, leftOut(allRows(rows), func(row int) any { return math.Sqrt(float64(row)) }))

		ranks := random.Perm(rows)
		assert.Empty(t, leftOut(ranks, func(row int) any { return ranks[row] > rows/3 }))

		isLate := func(row int) any { return 2*row >= rows }
		other = drawn("other", rows, func(row int) any { return float64(2*(2*row/rows)) + noisy(row) })
		assert.Equal(t, reasonOrder, leftOut(sorted, isLate))
		other = drawn("other", rows, func(row int) any { return float64(2*(2*ranks[row]/rows)) + noisy(row) })
		assert.Equal(t, reasonCounter, leftOut(ranks, func(row int) any { return isLate(ranks[row]) }), "a file that was sorted by class, numbered and shuffled")
		other = drawn("other", rows, func(row int) any { return 5*float64(row)/float64(rows) + noisy(row) })
		assert.Empty(t, leftOut(sorted, isLate), "a measurement that another follows")
	})
}

func TestSpellingsAreKeptApartIfTheirTargetsDiffer(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		for _, spellings := range [][]string{{"1.1", "1.10", "2.5"}, {"CO", "Co", "Ni"}, {"7", "007", "9"}} {
			column := drawn("c", rows, func(row int) any { return spellings[row%3] })
			_, got := surveyed(t, drawn("y", rows, func(row int) any { return float64(row%3) + random.NormFloat64()/2 }), column)
			assert.ElementsMatch(t, spellings, got[0].Levels)
			_, got = surveyed(t, drawn("y", rows, func(row int) any { return float64(row%3/2) + random.NormFloat64()/2 }), column)
			assert.Less(t, len(got[0].Levels), 3)
		}
	})
}

func TestLargeAmountsAreNoTimes(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		amount := drawn("timestamp", rows, func(int) any { return 1_000_000_000 + random.IntN(1e9) })
		amounts := floatsOf(t, amount)
		_, got := surveyed(t, drawn("y", rows, func(row int) any { return amounts[row]/1e8 + random.NormFloat64() }), amount)
		assert.Equal(t, Number, got[0].Kind)
		_, got = surveyed(t, drawn("y", rows, func(row int) any { return int(amounts[row])/secondsPerDay%7 < 2 }), amount)
		assert.Equal(t, UnixSeconds, got[0].Timestamp)
	})
}

func TestCopiesShareAnOriginal(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		originals, jitter := rows/(2+random.IntN(3)), []float64{0, 0.002, 0.02}[random.IntN(3)]
		var columns []*Column
		for i := range 4 + random.IntN(20) {
			values := floatsOf(t, normal(random, "", originals))
			columns = append(columns, drawn(fmt.Sprint("x", i), rows, func(row int) any { return values[row%originals] + jitter*random.NormFloat64() }))
		}
		labels := floatsOf(t, normal(random, "", originals))
		s, _ := surveyed(t, drawn("y", rows, func(row int) any { return labels[row%originals] > 0 }), append(columns, Numbers("row", allRows(rows)))...)
		require.NotNil(t, s.Originals, jitter)
		parted, _ := divide(rows, func(row int) bool { return s.Originals[row] != s.Originals[row%originals] })
		assert.LessOrEqual(t, len(parted), rows/100, jitter)
		assert.InEpsilon(t, originals, slices.Max(s.Originals)+1, 0.1)
	})
}

func TestCopiesAreFoundBeyondTheSample(t *testing.T) {
	const originals, rows = 15_000, 2 * 15_000
	random := rand.New(rand.NewPCG(1, 2))
	var columns []*Column
	for i := range 4 {
		columns = append(columns, Numbers(fmt.Sprint("x", i), slices.Repeat(floatsOf(t, normal(random, "", originals)), 2)))
	}
	s, _ := surveyed(t, columns[3], columns[:3]...)
	require.Len(t, s.Originals, rows)
	require.Equal(t, s.Originals[:originals], s.Originals[originals:])
}

func TestRowsThatRepeatByChanceAreNoCopies(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		var columns []*Column
		for i := range 2 + random.IntN(5) {
			columns = append(columns, drawn(fmt.Sprint("x", i), rows, func(int) any { return random.IntN(3) }))
		}
		s, _ := surveyed(t, drawn("y", rows, func(row int) any { return columns[0].Text(row) == columns[1].Text(row) }), columns...)
		assert.Nil(t, s.Originals)
	})
}

func TestGroupsThatShowOnlyInTheInputsAreFound(t *testing.T) {
	eachSeed(t, func(random *rand.Rand, rows int) {
		voices := floatsOf(t, normal(random, "", 30))
		pitch := drawn("pitch", rows, func(row int) any { return voices[row%30] + float64(row/30%2) + random.NormFloat64()/4 })
		s, _ := surveyed(t, drawn("word", rows, func(row int) any { return row/30%2 == 0 }), drawn("speaker", rows, func(row int) any { return row % 30 }), pitch)
		assert.Equal(t, "speaker", s.Group)
	})
}

func TestAnyTableCanBeSurveyedAndEncoded(t *testing.T) {
	pools := [][]string{
		{"1", "2", "3", "", "-999", "1.0"}, {"a", "A", "NA", "b", "yes", "no"}, {"5 kg", "7 kg", "800 g", "$4", "2h 5m", "13:41", "", "9 kg", "11 kg"},
		{"1704456000", "1704456060", "1704542400", "1704628800", "1704715200", ""}, {"1e38", "-1e38", "0", "1e-38"},
	}
	rapid.Check(t, func(rt *rapid.T) {
		rows := rapid.IntRange(1, 70).Draw(rt, "rows")
		column := func(name string) *Column {
			pool := rapid.SampledFrom(pools).Draw(rt, name)
			return parsed(name, rapid.SliceOfN(rapid.SampledFrom(pool), rows, rows).Draw(rt, name)...)
		}
		inputs, target := table(t, column("a"), column("b")), column("y")
		e, err := ChooseTarget(t.Context(), target, TargetOptions{Inputs: inputs})
		if err != nil {
			return
		}
		target = reloaded(t, e).Reread(target)
		inputs, _ = inputs.Subset(target.Present())
		target, _ = target.Subset(target.Present())
		s, err := NewSurvey(t.Context(), inputs, []*Column{target}, []*TargetEncoder{e}, nil)
		require.NoError(rt, err)
		if encoder, err := FitInputs(inputs, nil, InputOptions{Survey: s, Scaling: Robust, AddLogs: true}); err == nil {
			require.True(rt, bounded(encode(t, reloaded(t, encoder), inputs).Values...))
		}
	})
}

func TestCopiesThatAreHardToSee(t *testing.T) {
	const originals, rows = 250, 750
	random := rand.New(rand.NewPCG(3, 4))
	copied := func(count int, cell func(int) any) (columns []*Column) {
		for i := range count {
			own := drawn("", originals, cell)
			columns = append(columns, drawn(fmt.Sprint("x", i), rows, func(row int) any { return own.Text(row % originals) }))
		}
		return columns
	}
	measured := func(int) any { return random.NormFloat64() }
	for name, columns := range map[string][]*Column{
		"categories alone":      copied(6, func(int) any { return string(rune('a' + random.IntN(4))) }),
		"two columns":           copied(2, measured),
		"each with its own ID":  append(copied(3, measured), drawn("id", rows, func(row int) any { return 100_000 + row*7919%900_000 })),
		"one column is unalike": append(copied(5, measured), normal(random, "new", rows)),
	} {
		s, _ := surveyed(t, copied(1, func(int) any { return random.IntN(2) == 0 })[0].Renamed("y"), columns...)
		require.NotNil(t, s.Originals, name)
		assert.Equal(t, s.Originals[:originals], s.Originals[originals:2*originals], name)
	}
}

func TestDriftIsFoundWithoutDates(t *testing.T) {
	const rows = 600
	random := rand.New(rand.NewPCG(3, 4))
	walk := func(name string) *Column {
		value := 0.0
		return drawn(name, rows, func(int) any {
			value += random.NormFloat64()
			return value
		})
	}
	s, _ := surveyed(t, walk("y"), drawn("t", rows, func(row int) any { return float64(row) / 4 }), normal(random, "a", rows))
	assert.Equal(t, "t", s.Time)
	s, _ = surveyed(t, walk("y"), walk("a"), walk("b"))
	assert.True(t, s.IsSeries)
	s, _ = surveyed(t, walk("y"), normal(random, "a", rows))
	assert.False(t, s.IsSeries, "no input could tell a row's neighbours")
}
