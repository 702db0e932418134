package data

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMeasuresAreSplitIntoNumberAndUnit(t *testing.T) {
	type reading struct {
		value float64
		unit  string
	}
	for cell, want := range map[string]reading{
		"75.2 kg": {75.2, "kg"}, "74 BHP": {74, "bhp"}, "R$ 2,042.40": {2042.4, "R$"}, "395万": {395, "万"}, "３９５万元": {395, "万元"},
		"-3°C": {-3, "°c"}, "USD 50": {50, "USD"}, "Rs. 1,200": {1200, "Rs"}, "$1.5M": {1.5, "$ M"}, "7.1 L/100km": {7.1, "l/100km"},
		"80 m²": {80, "m2"}, ".5 mg": {0.5, "mg"}, "3 Days": {3, "day"}, "$5": {5, "$"}, "12%": {0.12, "%"}, "7": {7, ""},
		"2h 50m": {10200, "s"}, "1 hr 5 mins": {3900, "s"}, "2小时30分钟": {9000, "s"}, `5'10"`: {177.8, "cm"},
		"13:45": {13.75, "h:mm"}, "1:45 PM": {13.75, "h:mm"}, "12:06 a.m.": {0.1, "h:mm"}, "下午1:45": {13.75, "h:mm"}, "13h45": {13.75, "h:mm"},
		"13:45 Uhr": {13.75, "h:mm"}, "13時45分": {13.75, "h:mm"}, "6 Std. 12 Min.": {22320, "s"}, "PT6H12M": {22320, "s"}, "5580,-": {5580, ",-"},
		"%62": {0.62, "% first"}, "1.25 h": {1.25, "h"}, "27:05:00": {97500, "s"},
		"1:02.5": {62.5, "s"}, "2 days 03:00:00": {183600, "s"}, "-1 days +23:00:00": {-3600, "s"}, "1 day, 0:00:01.25": {86401.25, "s"},
	} {
		m, ok := parseMeasure(cell)
		require.True(t, ok, cell)
		value, err := parsed("c").readMeasure(m, '.')
		require.NoError(t, err, cell)
		assert.InDelta(t, want.value, value, 1e-9, cell)
		assert.Equal(t, want.unit, m.unit, cell)
	}
	for _, cell := range []string{"C85", "PC 17599", "12-B", "3F7A", "1.2.3", "2024-01-05", "13:61", "Room 12", "10-20", "kg"} {
		_, ok := parseMeasure(cell)
		assert.False(t, ok, cell)
	}
}

func FuzzMeasure(f *testing.F) {
	for _, seed := range []string{"75.2 kg", `5'10"`, "2 days 03:00:00", "-R$ .5k", "1:41 PM"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		if m, ok := parseMeasure(cell); ok {
			require.False(t, math.IsNaN(m.total))
			conversion(m.unit, "kg")
		}
	})
}

func formatted(name, format string, count int, value func(i int) any) *Column {
	cells := make([]string, count)
	for i := range cells {
		cells[i] = fmt.Sprintf(format, value(i))
	}
	return parsed(name, cells...)
}

func TestUnitsWithAFixedRateAreConverted(t *testing.T) {
	for later, c := range map[string]struct {
		format string
		want   float64
		doubt  Doubt
	}{
		"2500 g":  {"%d kg", 2.5, ConvertedUnit},
		"12 KG":   {"%d kg", 12, 0},
		"12":      {"%d kg", 12, 0},
		"0.002亿":  {"%d万", 20, ConvertedUnit},
		"$0.01M":  {"$%dk", 10, ConvertedUnit},
		"0h 20m":  {"%d min", 20, ConvertedUnit},
		"¥15":     {"$%d", 15, NewUnit},
		"50%":     {"%d", 0.5, NewUnit},
		"12,5 kg": {"%d,5 kg", 12.5, 0},
	} {
		e := fit(t, InputOptions{Scaling: Raw}, formatted("c", c.format, 30, func(i int) any { return i }))
		rows := table(t, parsed("c", later))
		assert.InDelta(t, c.want, encode(t, e, rows).Values[0], 1e-9, later)
		found, err := e.Unfamiliar(rows)
		require.NoError(t, err)
		assert.Equal(t, c.doubt, append(found, Unfamiliar{})[0].Doubt, later)
	}
}

func TestAFewValuesWithLettersStayCategories(t *testing.T) {
	for _, cells := range [][]string{{"2WD", "4WD", "2WD", "4WD"}, {"1 year", "2 years", "3 years", "4 years", "5 years", "10+ years", "1 year"}} {
		assert.Equal(t, Text, fit(t, InputOptions{}, parsed("c", cells...)).Columns[0].Kind, cells)
	}
}

func TestWordsAmongMeasuresAreMissing(t *testing.T) {
	column := formatted("power", "%v bhp", 40, func(i int) any { return []any{50 + i, "null"}[min(i/39, 1)] })
	e := fit(t, InputOptions{Scaling: Raw}, column)
	assert.Equal(t, []float64{74, 69}, encode(t, e, table(t, parsed("power", "74 bhp", "bhp"))).Values)
}

func TestAnInstantIsOneNumberInEveryZone(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		zone := func(label string) *time.Location {
			return time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(rt, label))
		}
		home, away := zone("home"), zone("away")
		instant := time.Unix(rapid.Int64Range(1e9, 2e9).Draw(rt, "instant"), 0)
		e := fit(t, InputOptions{Scaling: Raw}, formatted("when", "%s", 5, func(i int) any {
			return time.Unix(int64(1.7e9+40_000*i), 0).In(home).Format(time.RFC3339)
		}))
		_, offset := instant.In(home).Zone()
		want := float64(instant.Unix()+int64(offset)) / secondsPerDay
		for _, later := range []*Column{
			parsed("when", instant.In(away).Format(time.RFC3339)), Dates("when", []time.Time{instant.In(away)}), Numbers("when", []int64{instant.UnixMilli()}),
		} {
			require.InDelta(rt, want, encode(t, e, table(t, later)).Values[0], 1e-9)
		}
	})
}

func TestAZoneWithSummerTimeIsOneZone(t *testing.T) {
	trained := []string{"2023-01-10T09:00:00+01:00", "2023-04-01T09:00:00+02:00", "2023-10-20T09:00:00+02:00", "2023-11-01T09:00:00+01:00", "2023-12-30T09:00:00+01:00"}
	e := fit(t, InputOptions{Scaling: Raw}, parsed("when", trained...))
	got := encode(t, e, table(t, parsed("when", "2025-07-01T10:00:00Z", "2025-07-01T12:00:00+02:00", "2025-12-01T10:00:00Z", "2025-12-01T11:00:00+01:00")))
	assert.Equal(t, got.Row(1), got.Row(0))
	assert.Equal(t, got.Row(3), got.Row(2))

	london := fit(t, InputOptions{Scaling: Raw}, parsed("when", "2023-01-10T09:00:00Z", "2023-04-01T09:00:00+01:00", "2023-11-01T09:00:00Z", "2023-12-30T09:00:00Z"))
	got = encode(t, london, table(t, parsed("when", "2024-07-01T11:00:00Z", "2024-07-01T12:00:00+01:00")))
	assert.Equal(t, got.Row(1), got.Row(0))

	worldwide := fit(t, InputOptions{}, parsed("when", append(trained, "2023-05-05T09:00:00+09:00")...))
	assert.Nil(t, worldwide.Columns[0].Zone, "where each row has its own zone, the local clock counts")
}

func TestTheDateOptionReadsUnixTimes(t *testing.T) {
	p := Parser{Name: "when", Kind: Date}
	for _, cell := range []string{"1704456000", "1704456000000", "20240105"} {
		p.Add(cell)
	}
	days, err := p.Column().Floats()
	require.NoError(t, err)
	assert.Equal(t, []float64{19727.5, 19727.5, 19727}, days)
}

func TestNumbersAreWrittenAsPeopleWriteThem(t *testing.T) {
	assert.Equal(t, "1610713.7", FormatNumber(1.6107137124490319e+06, 0, 8))
	assert.Equal(t, "1935484", FormatNumber(1935483.87, 0, 6))
	assert.Equal(t, "0.3", FormatNumber(0.30000001192, 0, 7))
	assert.Equal(t, "-0.00012", FormatNumber(-0.00012, 0, 7))
	assert.Equal(t, "1000000.00000123", FormatNumber(1000000.00000123, 1e-4, 5))
	assert.Equal(t, "0", FormatNumber(0, 5, 7))
}

func TestAColumnProvesItsOwnThousandsMark(t *testing.T) {
	for _, c := range []struct {
		cells []string
		want  float64 // of the last
	}{
		{[]string{"950", "730", "990", "1.450", "2.700", "1.200"}, 1200},
		{[]string{"950 €", "730 €", "990 €", "1.450 €", "2.700 €", "1.200 €"}, 1200},
		{[]string{"1.851.960", "40.585"}, 40585},
		{[]string{"950", "730", "990", "1.45", "2.700", "1.200"}, 1.2},
		{[]string{"0", "1.450", "2.700", "1.200"}, 1.2},
	} {
		for _, evidence := range []Evidence{Guessed, Proved} {
			column := func(cells ...string) *Column {
				p := Parser{Name: "c", Decimal: '.', Evidence: evidence}
				for _, cell := range cells {
					p.Add(cell)
				}
				return p.Column()
			}
			e := fit(t, InputOptions{Scaling: Raw}, column(c.cells...))
			assert.Equal(t, []float64{c.want}, encode(t, e, table(t, column(c.cells[len(c.cells)-1]))).Values, c.cells)
		}
	}
}

func TestMinutesAndSecondsBesideHoursAreMinutes(t *testing.T) {
	times := parsed("c", "45:30", "59:00", "51:00", "48:12", "1:02:00", "1:10:30", "1:30:00")
	got := encode(t, fit(t, InputOptions{Scaling: Raw}, times), table(t, times))
	assert.InDelta(t, 45.5, got.Row(0)[0], 1e-9)
	assert.InDelta(t, 62, got.Row(4)[0], 1e-9)
}

func TestLongFractionsMatchTheCategoriesOfOlderModels(t *testing.T) {
	e := &InputEncoder{Columns: []InputColumn{{Name: "c", Kind: Text, Levels: []string{"0.33333333333", "none"}}}}
	assert.Equal(t, []float64{1, 0}, encode(t, e, table(t, parsed("c", "0.3333333333333333"))).Values)
	target := &TargetEncoder{Name: "y", Task: Classify, Classes: []string{"0.33333333333", "1"}, Values: []float64{0.33333333333, 1}}
	classes, err := target.Indices(parsed("y", "1", "0.3333333333333333"))
	require.NoError(t, err)
	assert.Equal(t, []int{1, 0}, classes)
}
