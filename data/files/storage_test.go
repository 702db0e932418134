package files

import (
	"encoding/json"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/xigua-nn/xigua/data"
)

// encodedByVersion1 encodes a file with an input column as model files of format version 1 hold it.
func encodedByVersion1(t *testing.T, content, column string) []float64 {
	var encoder data.InputEncoder
	require.NoError(t, json.Unmarshal([]byte(`{"columns":[`+column+`]}`), &encoder))
	table, err := read(content, Options{})
	require.NoError(t, err)
	inputs, err := data.EncodeInputs[float64](&encoder, table)
	require.NoError(t, err)
	return inputs.Values
}

func TestOlderModelsReadZonedTimesInUTC(t *testing.T) {
	// The fixture's clocks show 13:30 on 1 March, 00:00 on 1 July, nothing, and 09:15 on 5 November.
	for name, stored := range map[string][]string{
		"paris": {"2024-03-01 12:30:00", "2024-06-30 22:00:00", "", "2024-11-05 08:15:00"},
		"fixed": {"2024-03-01 04:30:00", "2024-06-30 15:00:00", "", "2024-11-05 00:15:00"},
	} {
		got := encodedByVersion1(t, fixture(t, "times.parquet"),
			`{"name":"`+name+`","kind":"date","center":19900,"scale":100,"fill":19900,"min":19725,"max":20069,"periods":[1]}`)
		for row, text := range stored {
			if text == "" {
				continue
			}
			instant, err := time.Parse(time.DateTime, text)
			require.NoError(t, err)
			days := float64(instant.Unix()) / 86400
			sin, cos := math.Sincos(2 * math.Pi * days)
			assert.InDeltaSlice(t, []float64{(days - 19900) / 100, sin, cos}, got[3*row:][:3], 1e-6, "%s, %s", name, text)
		}
	}
}

func TestOlderModelsReadDurationsInTheirStoredUnit(t *testing.T) {
	// The fixture has 01:02:03.5, 27:05:00, minus one hour, and nothing.
	for name, stored := range map[string][]float64{
		"ns": {3_723_500_000_000, 97_500_000_000_000, -3_600_000_000_000},
		"us": {3_723_500_000, 97_500_000_000, -3_600_000_000},
	} {
		got := encodedByVersion1(t, fixture(t, "times.parquet"),
			`{"name":"`+name+`","kind":"number","center":1e9,"scale":2e9,"fill":1e9,"min":-1e14,"max":1e14}`)
		want := []float64{(stored[0] - 1e9) / 2e9, (stored[1] - 1e9) / 2e9, (stored[2] - 1e9) / 2e9, 0}
		assert.InDeltaSlice(t, want, got, 1e-6, name)
	}

	workbook := workbookOf(t, func(book *excelize.File) {
		setRows(t, book, "Sheet1", []any{"wait", "y"}, []any{0.25, 1}, []any{1.125, 2}, []any{2.5, 3})
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new("[h]:mm:ss")})
		require.NoError(t, err)
		require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A4", style))
	})
	require.Contains(t, spelled(workbook, Options{}), "1 days 03:00:00")
	got := encodedByVersion1(t, workbook, `{"name":"wait","kind":"number","center":1,"scale":0.5,"fill":1,"min":0.1,"max":3}`)
	assert.InDeltaSlice(t, []float64{-1.5, 0.25, 3}, got, 1e-9)
}
