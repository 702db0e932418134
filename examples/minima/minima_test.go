package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParityOfTwoBitsIsXOR(t *testing.T) {
	xor := parity(2)
	require.Equal(t, []float64{0, 0, 1, 0, 0, 1, 1, 1}, xor.x.Values)
	require.Equal(t, []float64{0, 1, 1, 0}, xor.y.Values)
	require.False(t, xor.isStuck([]float64{0.1, 0.9, 0.7, 0.3}))
	require.True(t, xor.isStuck([]float64{0, 1, 0.501, 0.499}))
}

func TestMethodsSpendTheWorkTheyClaim(t *testing.T) {
	const epochs = 1000
	for _, m := range methods(4, epochs, 1) {
		want := epochCost * epochs
		switch {
		case strings.Contains(m.name, "5 times"):
			want *= 5
		case m.name == "100 starts alone":
			want = 100
		}
		run, err := parity(2).attempt(t.Context(), m, 1)
		require.NoError(t, err)
		require.InEpsilon(t, want, run.evaluations+epochCost*run.epochs, 0.02, m.name)
	}
}

func TestRestartsStickLessOftenThanOneLongRun(t *testing.T) {
	all := methods(4, 1000, 1)
	long, err := overSeeds(t.Context(), parity(2), all[len(all)-2], 40)
	require.NoError(t, err)
	restarts, err := overSeeds(t.Context(), parity(2), all[len(all)-1], 40)
	require.NoError(t, err)
	require.Less(t, restarts.stuck, long.stuck)
}
