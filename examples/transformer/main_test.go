package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItContinuesTheText(t *testing.T) {
	model, err := learn(t.Context())
	require.NoError(t, err)
	right := 0
	for end := steps; end < len(text); end++ {
		written, err := write(model, text[:end], 1)
		require.NoError(t, err)
		if written == text[:end+1] {
			right++
		}
	}
	require.Greater(t, right, (len(text)-steps)*9/10)
}
