package onnx

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
)

func TestEveryOpOfTheIRHasAWriterOrAReason(t *testing.T) {
	constants := []ir.Op{ir.Variable, ir.Const, ir.Literal}
	onlyInCompiledPlans := []ir.Op{ir.Assign, ir.Export}
	unrolled := []ir.Op{ir.Scan, ir.Final, ir.Stack}
	for op := range ir.Call {
		needsNone := slices.Contains(slices.Concat(constants, onlyInCompiledPlans, unrolled), op)
		require.Equal(t, needsNone, writers[op] == nil, op)
	}
}
