package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestRandomWorkloadsCoverTheirRangesAndReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var widths, depths, batches []int
	kinds := map[[3]string]bool{}
	for range 20_000 {
		w := RandomWorkload(random)
		parsed, err := ParseWorkload(w.Name)
		require.NoError(t, err)
		require.Equal(t, w, parsed)
		numbers := w.Batches() * w.Batch * (w.Sizes[0] + w.Sizes[len(w.Sizes)-1])
		require.LessOrEqual(t, numbers*w.bits()/8, 256<<20, w.Name)
		widths, depths, batches = append(widths, w.Sizes...), append(depths, len(w.Sizes)-1), append(batches, w.Batch)
		kinds[[3]string{w.Activation, w.Optimizer, w.Precision}] = true
	}
	require.Len(t, kinds, 3*4*2)
	// The median of a log-uniform draw is the geometric mean of its ends.
	for want, drawn := range map[[3]int][]int{{3, 77, 2000}: widths, {1, 2, 6}: depths, {1, 32, 1024}: batches} {
		slices.Sort(drawn)
		require.Equal(t, want[0], drawn[0])
		require.InEpsilon(t, want[1], drawn[len(drawn)/2], 0.07)
		require.InEpsilon(t, want[2], drawn[len(drawn)-1], 0.01)
		require.LessOrEqual(t, drawn[len(drawn)-1], want[2])
	}
}

func TestParseWorkloadNamesTheFault(t *testing.T) {
	for text, cause := range map[string]string{
		"mnsit":                   "no standard workload",
		"64/32/relu/adam/32":      "two sizes",
		"64,0/32/relu/adam/32":    `"0"`,
		"64,10/many/relu/adam/32": `"many"`,
		"64,10/32/gelu/adam/32":   `"gelu"`,
		"64,10/32/relu/lion/32":   `"lion"`,
		"64,10/32/relu/adam/16":   `"16"`,
	} {
		_, err := ParseWorkload(text)
		require.ErrorContains(t, err, cause)
	}
}

func TestMultiplyAddsLeaveOutTheGradientOfTheInputs(t *testing.T) {
	require.Equal(t, 32*(2*64*100+3*100*10), tabular.MultiplyAdds())
	require.Equal(t, 5*(64*100+100*10), Prediction{tabular, 5}.MultiplyAdds())
}

func TestBestWindowTakesTheBestOfFiveLongOnes(t *testing.T) {
	// The first two windows are short, and the last comes too late.
	perCall := []time.Duration{100, 100, 3000, 2600, 2400, 2800, 2500, 2100}
	micros, err := bestWindow(func(calls int) (time.Duration, int, error) {
		elapsed := time.Duration(calls) * perCall[0] * time.Microsecond
		perCall = perCall[1:]
		return elapsed, 4 * calls, nil
	})
	require.NoError(t, err)
	require.InDelta(t, 2400/4, micros, 1e-6)
	require.Len(t, perCall, 1)
}
