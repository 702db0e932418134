package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTwoNumbersRestoreACurve(t *testing.T) {
	lost, err := compress(t.Context())
	require.NoError(t, err)
	require.Less(t, lost, 0.03)
}
