// Package tiertest runs tests on more than the CPU's best tier.
package tiertest

import (
	"testing"

	"github.com/xigua-nn/xigua/internal/kernel"
)

// Each runs test once for every tier that this CPU has. It must not run in parallel with tests
// that compile.
func Each(t *testing.T, test func(t *testing.T)) {
	for _, tier := range kernel.Tiers() {
		On(t, tier, test)
	}
}

// On runs test with tier as the active one.
func On(t *testing.T, tier kernel.Tier, test func(t *testing.T)) {
	defer func(before kernel.Tier) { kernel.Active = before }(kernel.Active)
	kernel.Active = tier
	t.Run(tier.Name, test)
}
