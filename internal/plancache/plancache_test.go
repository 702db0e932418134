package plancache

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestACacheKeepsTheLatestPlansWithinItsBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c Cache[int, int]
		var latest []int
		for _, size := range rapid.SliceOfN(rapid.IntRange(1, 60), 40, 200).Draw(t, "sizes") {
			plan := c.Get(size)
			if at := slices.Index(latest, size); at >= 0 {
				require.True(t, at >= Largest || plan != nil, "a recent plan is gone")
				latest = slices.Delete(latest, at, at+1)
			}
			if plan == nil {
				plan = &size
				c.Put(size, plan, size)
			}
			require.Equal(t, size, *plan)
			latest = slices.Insert(latest, 0, size)

			total := 0
			for _, e := range c.entries {
				total += e.size
			}
			require.LessOrEqual(t, total, Largest*slices.Max(latest))
		}
	})
}

func TestOneLargePlanMakesNoRoomForCountlessSmallOnes(t *testing.T) {
	var c Cache[int, int]
	for key := range 2 * Most {
		if c.Get(-1) == nil {
			c.Put(-1, new(int), 1<<30)
		}
		c.Put(key, new(int), 1)
	}
	require.Equal(t, Most, c.Len())
	require.Zero(t, testing.AllocsPerRun(10, func() { c.Get(-1); c.Get(2*Most - 1) }))
}
