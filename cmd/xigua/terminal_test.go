package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

const (
	controlClass = "a\x1b]0;title\a\u009b2J\u202eb"
	spelledClass = `a\u001b]0;title\u0007\u009b2J\u202eb`
	rawControl   = `[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}]`
)

func trainOnControls(t *testing.T) result {
	workspace(t)
	write(t, "t.csv", "x\x1b[1m,note,y\x1b[2J\n"+strings.Repeat("0,\x1b[Hc,"+controlClass+"\n1,d,plain\n", 20))
	return succeed(t, "train t.csv -o m --hidden 4 --lr 0.1 --epochs 30", "")
}

func TestControlCharactersAreSpelledOutButInPipedPredictions(t *testing.T) {
	results := []result{trainOnControls(t)}
	for _, line := range []string{"inspect m", "inspect m --json", "eval m t.csv", "cv t.csv --hidden 2 --folds 2 --epochs 1", "plot network m -o -", "predict m iris.csv", "inspect \x1b[2J"} {
		results = append(results, xigua(t, line, ""))
	}
	for _, r := range results {
		require.NotRegexp(t, rawControl, r.stdout+r.stderr)
	}
	require.Contains(t, succeed(t, "predict m t.csv --keep note", "").stdout, "\n"+controlClass+",\x1b[Hc\n")
	require.Contains(t, decode[struct{ Classes []string }](t, succeed(t, "predict m t.csv --json", "")).Classes, controlClass)
}

func TestEscapingKeepsTheMeaningOfJSONHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[\x00-\xff西\x{202e}]*`)).Draw(t, "text")
		encoded, err := json.Marshal(text)
		require.NoError(t, err)
		var shown strings.Builder
		w := &escapingWriter{out: &shown}
		for part := range slices.Chunk(encoded, rapid.IntRange(1, 9).Draw(t, "size")) {
			_, err := w.Write(part)
			require.NoError(t, err)
		}
		require.NotRegexp(t, rawControl, shown.String())
		var decoded string
		require.NoError(t, json.Unmarshal([]byte(shown.String()), &decoded))
		require.Equal(t, text, decoded)
	})
}
