package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPlots(t *testing.T) {
	workspace(t)
	write(t, "甲.json", succeed(t, "train iris.csv --drop 1,2 --hidden 3 --epochs 20 -o m --json", "").stdout)
	succeed(t, "plot regions m iris.csv -o r.svg", "")
	assert.Contains(t, read(t, "r.svg"), "150 rows, with their true values")
	assert.Contains(t, succeed(t, "plot regions m - -o r.svg", "petal_width,petal_length\n1,2\n2,5\n").stderr, "the points are grey")
	assert.Contains(t, succeed(t, "plot network m -o -", "").stdout, ">versicolor</text>")
	succeed(t, "plot loss 甲.json - -o l.svg", read(t, "甲.json"))
	assert.Regexp(t, `(?s)>甲</text>.*>standard input</text>.*>validation</text>`, read(t, "l.svg"))

	write(t, "data.svg", read(t, "iris.csv"))
	require.NoError(t, os.Link("m", "link.svg"))
	write(t, "eval.json", succeed(t, "eval m iris.csv --json", "").stdout)
	before := read(t, "data.svg") + read(t, "m") + read(t, "l.svg") + read(t, "甲.json")
	for line, want := range map[string]string{
		"plot regions m data.svg -o data.svg": "it would replace the input data.svg",
		"plot network m -o link.svg":          "it would replace the input m",
		"plot loss -o 甲.json eval.json":       "ends in .svg",
		"plot network m":                      "ends in .svg",
		"plot loss eval.json -o l.svg":        `eval.json: this is not the output of "xigua train --json"`,
		"plot regions m digits.csv -o l.svg":  "petal_length",
		"plot regions m -o l.svg":             "xigua plot regions MODEL DATA",
		"plot weights m -o l.svg":             "regions|network|loss",
	} {
		r := xigua(t, line, "")
		assert.Equal(t, exitFailure, r.status, line)
		assert.Contains(t, r.stderr, want, line)
	}
	require.Equal(t, before, read(t, "data.svg")+read(t, "m")+read(t, "l.svg")+read(t, "甲.json"))
}
