package compile

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// simulate feeds p made-up times, and returns how long the runs took against the best possible.
func simulate(p *pace, runs int, shared, alone time.Duration) float64 {
	var total time.Duration
	for range runs {
		run := shared
		if p.alone {
			run = alone
		}
		p.record(run)
		total += run
	}
	return float64(total) / float64(time.Duration(runs)*min(shared, alone))
}

func TestPaceFollowsTheFasterWayAsThingsChange(t *testing.T) {
	const µs, runs = time.Microsecond, 50_000
	var p pace
	require.Less(t, simulate(&p, runs, 100*µs, 190*µs), 1.02, "free cores")
	require.Less(t, simulate(&p, runs, 600*µs, 190*µs), 1.15, "another program arrives")
	require.Less(t, simulate(&p, runs, 100*µs, 190*µs), 1.05, "and leaves")
}
