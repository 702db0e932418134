package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/book"
)

func TestTraceOfTheTemplateIsTheWorkedExample(t *testing.T) {
	t.Chdir(t.TempDir())
	template := succeed(t, "trace --template", "").stdout
	write(t, "homework.json", template)
	printed := succeed(t, "trace", "").stdout
	require.Regexp(t, `Err4 +-0.0087245620 +-0.0087245620`, printed)
	require.Equal(t, printed, succeed(t, "trace homework.json", "").stdout)

	step := decode[book.Step](t, succeed(t, "trace - --json", template))
	require.InDelta(t, 0.1174922745, step.Lines[len(step.Lines)-1].ByGraph, 1e-9)

	write(t, "homework.json", strings.Replace(template, "[0.4, 0.1],", "[0.4 0.1],", 1))
	failed := xigua(t, "trace homework.json", "")
	require.Equal(t, exitFailure, failed.status)
	require.Contains(t, failed.stderr, "homework.json: line 9: ")
}

func TestGatesGiveTheirTruthTables(t *testing.T) {
	results := decode[gatesResults](t, succeed(t, "gates --json", ""))
	tables := map[string][]float64{}
	for _, gate := range results.Gates {
		for _, row := range gate.Rows {
			tables[gate.Name] = append(tables[gate.Name], row.Y)
		}
	}
	require.Equal(t, map[string][]float64{"AND": {0, 0, 0, 1}, "OR": {0, 1, 1, 1}, "NOT x1": {1, 1, 0, 0}, "XOR": {0, 1, 1, 0}}, tables)
	require.Equal(t, []float64{1.1, 1}, results.Hebb.After)
	require.Contains(t, succeed(t, "gates", "").stdout, "w = (-0.6, 0), θ = -0.5")
}

func TestTheNextStepStartsFromTheNewWeights(t *testing.T) {
	for form, offset := range map[string]string{"": `"biases": [0.218`, "--thresholds": `"thresholds": [-0.218`} { // as Han and Kamber print it
		next := succeed(t, "trace --next "+form, "").stdout
		require.Contains(t, next, offset)
		require.Contains(t, succeed(t, "trace -", next).stdout, "OK")
	}
}
