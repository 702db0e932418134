package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/book"
	"gorgonia.org/gorgonia"
)

func TestGradcheckOfChosenNetworksAndSavedModels(t *testing.T) {
	workspace(t)
	require.Contains(t, succeed(t, "gradcheck --dot g.dot", "").stdout, "derivation: Zhou's BP")
	require.Contains(t, read(t, "g.dot"), "∂/∂ hidden.weight")
	require.Contains(t, succeed(t, "gradcheck --sizes 3,4,4,2 --activation relu --loss softmax --float32", "").stdout, "derivation: none")

	for flags, derivation := range map[string]string{
		"--hidden 5": "", "--hidden 5 --target 1": "", "--model perceptron": "the perceptron's rule (5.2)",
		"--model bp --hidden 3": "Zhou's BP (5.10 to 5.15)", "--model bp --hidden 3,3": "Zhou's BP, layer by layer",
	} {
		succeed(t, "train iris.csv --epochs 20 -o m "+flags, "")
		results := decode[gradcheckResults](t, succeed(t, "gradcheck m --json", ""))
		require.True(t, results.OK)
		require.Equal(t, derivation, results.Derivation)
	}
	assert.Contains(t, xigua(t, "gradcheck m --sizes 2,2", "").stderr, "--sizes does not apply to a MODEL")
	assert.Contains(t, xigua(t, "gradcheck --dot m", "").stderr, "ends in .dot or .gv")
}

func TestGradcheckExitsWithFailure(t *testing.T) {
	r := xigua(t, "gradcheck --float32 --tolerance 1e-12 --json", "")
	require.Equal(t, exitFailure, r.status)
	require.False(t, decode[gradcheckResults](t, r).OK)
	require.Contains(t, r.stderr, "the gradient check failed")
}

func TestGradcheckNamesAWrongRule(t *testing.T) {
	subject, err := book.Design{Sizes: []int{2, 2}, Loss: book.Binary}.Declare()
	require.NoError(t, err)
	subject.Cost = gorgonia.Must(gorgonia.Log2(subject.Cost))
	_, err = gorgonia.Grad(subject.Cost, subject.Params...) // its rule for log2 is wrong
	require.NoError(t, err)

	var stdout strings.Builder
	cmd := gradcheckCommand()
	cmd.SetContext(t.Context())
	cmd.SetOut(&stdout)
	require.EqualError(t, new(gradcheckFlags).check(cmd, subject), "the gradient check failed")
	require.Regexp(t, `(?s)output.weight .* WRONG.*FAILED: .* log2\(cost\)`, stdout.String())
}
