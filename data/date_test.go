package data

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// From date -ud 2024-01-05 +%s, divided by 86400.
const jan5, feb1, jan2 = 19727.0, 19754.0, 19724.0

func TestDateForms(t *testing.T) {
	for want, cells := range map[float64][]string{
		jan5: {"2024-01-05", "2024/1/5", "2024.01.05", "5.1.2024", "05.01.24", "5 Jan 2024", "Jan 5, 2024", "05-Jan-24", "05JAN2024",
			"Friday, January 5th, 2024", "2024-Jan-05", "2024年1月5日", "2024-01-05 12:00 AM"},
		jan5 + 0.75: {"2024-01-05T18:00:00Z", "2024-01-05 18:00", "2024-01-05T18:00:00.000-05:00", "20240105T180000Z", "Jan 5, 2024, 6 pm",
			"5.1.2024 6:00\u202fPM", "Fri, 05 Jan 2024 18:00:00 GMT", "2024-01-05 18:00:00 +0800 CST", "2024年1月5日 18:00"},
		feb1:     {"2024-02", "2024/02", "Feb 2024", "2024年2月"},
		-1:       {"31/12/69", "12/31/1969", "31-12-1969"},
		jan5 + 8: {"13/1/24", "1/13/2024"},
	} {
		for _, cell := range cells {
			column := parsed("d", cell)
			require.Equal(t, Date, column.Kind(), cell)
			days, err := column.Floats()
			require.NoError(t, err, cell)
			assert.Equal(t, []float64{want}, days, cell)
			assert.Equal(t, cell, column.Text(0))
		}
	}
	for _, cell := range []string{"3.14", "2024", "20240105", "2024.01", "1.2.3", "1.2.24", "10.11.12", "2024.1.5", "v1.2.2024", "10.1.1.10", "1/2", "5-10-15",
		"2011-12", "4711-03", "2024-13", "2023-02-29", "13/13/2024", "2024-01/05", "May", "May 5", "12:30", "2024-01-05 25:00", "2024-01-05 x", "555-12-2024"} {
		assert.NotEqual(t, Date, parsed("d", cell).Kind(), cell)
	}
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	layouts := []string{time.RFC3339Nano, time.DateTime, time.DateOnly, time.RFC1123Z, time.RFC822, "2006/01/02 15:04", "2.1.2006",
		"02/01/2006", "1/2/06 3:04:05 PM", "January 2, 2006", "02-Jan-06", "2006年1月2日"}
	rapid.Check(t, func(t *rapid.T) {
		layout := rapid.SampledFrom(layouts).Draw(t, "layout")
		cell := time.UnixMilli(rapid.Int64Range(-3e10, 3e12).Draw(t, "time")).UTC().Format(layout)
		want, err := time.Parse(layout, cell)
		require.NoError(t, err)
		order := DayFirst
		if layout[0] == '1' {
			order = MonthFirst
		}
		days, err := Texts("d", []string{cell}).days(&InputColumn{Dates: order})
		require.NoError(t, err)
		require.InDelta(t, float64(want.UnixMilli())/86400e3, days[0], 1e-10)
	})
}

func TestOrderOfDayAndMonth(t *testing.T) {
	stated := Parser{Name: "d", Dates: DayFirst}
	stated.Add("01/02/2024")
	statedColumn := stated.Column()
	for _, c := range []struct {
		column  *Column
		trained DateOrder
		want    any
	}{
		{parsed("d", "01/02/2024", "13/02/2024"), "", feb1},
		{parsed("d", "01/02/2024", "02/13/2024"), "", jan2},
		{parsed("d", "01/02/2024"), "", `row 1, column "d": "01/02/2024" may have the day or the month first: set the Dates option`},
		{parsed("d", "02/02/2024"), "", feb1 + 1},
		{Texts("d", []string{"01/02/2024"}), MonthFirst, jan2},
		{Texts("d", []string{"01/02/2024", "13/02/2024"}), MonthFirst, "training data"},
		{parsed("d", "13/01/2024"), MonthFirst, jan5 + 8},
		{parsed("d", "13/01/2024", "01/13/2024"), "", `row 2, column "d": "01/13/2024" does not have the day and the month in the order`},
		{statedColumn, MonthFirst, feb1},
		{Numbers("d", []int{20240105}), "", jan5},
		{parsed("d", "2024-01-05", "soon", "2024-01-06"), "", `row 2, column "d": "soon" is not a date`},
		{Images("d", []byte{1}, 1), "", "holds images"},
	} {
		days, err := c.column.days(&InputColumn{Dates: c.trained})
		if complaint, ok := c.want.(string); ok {
			assert.ErrorContains(t, err, complaint)
		} else if assert.NoError(t, err) {
			assert.Equal(t, c.want, days[0])
		}
	}
	assert.Equal(t, MonthFirst, parsed("d", "01/02/2024", "02/13/2024").dateOrder())
	assert.Equal(t, Date, parsed("d", "2024-01-05", "soon", "2024-01-06").Kind())
	assert.Equal(t, Text, parsed("d", slices.Repeat([]string{"2024-01-05", "soon"}, 5)...).Kind())
}

func TestDatesKeepTheirWallClock(t *testing.T) {
	column := Dates("d", []time.Time{time.Date(2024, 1, 5, 6, 0, 0, 0, time.FixedZone("", 8*3600)), {}})
	days, err := column.Floats()
	require.NoError(t, err)
	assert.Equal(t, jan5+0.25, days[0])
	assert.True(t, math.IsNaN(days[1]))
	assert.Equal(t, []int{0}, column.Present())
	assert.ErrorContains(t, errorOf(column.boundedFloats('.')), "is not a number")
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{"2024-01-05T18:00:00.5+01:00", "Fri, Jan 5th, 2024 6:00 PM", "13/1/24", "2024年1月5日", "20240105"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		days, err := Texts("d", []string{cell}).days(&InputColumn{Dates: DayFirst})
		if IsDate(cell) {
			require.NoError(t, err)
			require.Less(t, math.Abs(days[0]), 3e6)
			require.False(t, isAnyNumber(cell))
		}
		if want, parseErr := time.Parse(time.DateOnly, cell); parseErr == nil {
			require.NoError(t, err)
			require.Equal(t, float64(want.Unix()/86400), days[0])
		}
	})
}
