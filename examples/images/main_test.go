package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItLearnsTheDigits(t *testing.T) {
	accuracy, err := classify(t.Context(), "../../samples/digits.csv")
	require.NoError(t, err)
	require.Greater(t, accuracy, 0.96)
}
