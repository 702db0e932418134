package data_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
)

func TestGoValuesFindTheirCategory(t *testing.T) {
	const none = -1
	for _, c := range []struct {
		levels []string
		cell   any
		want   int
	}{
		{[]string{"No", "Yes"}, true, 1},
		{[]string{"N", "Y"}, false, 0},
		{[]string{"90210", "01234"}, 1234, 1},
		{[]string{"90210", "01234"}, json.Number("1234"), 1},
		{[]string{"07", "7"}, 7, 1},
		{[]string{"0.2", "0.1"}, float32(0.1), 1},
		{[]string{"-9007199254740992", "-9007199254740993"}, int64(-9007199254740993), 1},
		{[]string{"9007199254740992", "9007199254740993"}, json.Number("9007199254740993"), 1},
		{[]string{"Sunday", "Monday"}, time.Monday, 1},
		{[]string{"1", "2"}, time.Monday, 0},
		{[]string{"1", "2"}, 3, none},
		{[]string{"a", "b"}, "c", none},
	} {
		e, err := data.NewRowEncoder(&data.InputEncoder{Columns: []data.InputColumn{{Name: "c", Kind: data.Text, Levels: c.levels}}})
		require.NoError(t, err)
		got, doubts, err := data.EncodeRow[float32](e, data.Row{"c": c.cell})
		require.NoError(t, err, c)
		want := make([]float32, 2)
		if c.want != none {
			want[c.want] = 1
		}
		require.Equal(t, want, got, c)
		require.Equal(t, c.want == none, len(doubts.Unknown) == 1, c)
	}
}

func TestARowIsNotGuessedAt(t *testing.T) {
	e, err := data.NewRowEncoder(&data.InputEncoder{Columns: []data.InputColumn{
		{Name: "Sex", Kind: data.Text, Levels: []string{"f", "m"}},
		{Name: "SEX", Kind: data.Number, Scale: 1, Fill: 5, Reading: data.Reading{Missing: []string{"-99.9"}}},
	}})
	require.NoError(t, err)
	_, _, err = data.EncodeRow[float32](e, data.Row{"sex": "f"})
	require.ErrorContains(t, err, `no key of its own for "SEX"`)
	_, _, err = data.EncodeRow[float32](e, data.Row{"Sex": false, "SEX": 1})
	require.ErrorContains(t, err, "was given a bool")
	got, _, err := data.EncodeRow[float32](e, data.Row{"Sex": "M", "SEX": float32(-99.9)})
	require.NoError(t, err)
	require.Equal(t, []float32{0, 1, 5}, got)
}
