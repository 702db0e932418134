package optim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
)

// Annealing is simulated annealing. A step moves one weight at random. If that raises the cost by Δ,
// it stands with probability exp(−Δ/T), and T falls geometrically to a thousandth of where it began.
// Independent chains run in parallel, from the starts that [Restarts] would use. Gradient descent
// goes on from the best weights that any chain saw.
type Annealing struct {
	Steps       int     // in each chain; default 2,000; at most 1,000,000,000
	Chains      int     // default 4; at most 1,000
	Temperature float64 // the first T; by default the mean Δ of 20 first steps, which only go downhill
	MoveSize    float64 // the standard deviation of the largest moves; default 2
}

const (
	probingSteps = 20
	cooling      = 1e-3
)

func (s Annealing) withDefaults() Annealing {
	return Annealing{cmp.Or(s.Steps, 2000), cmp.Or(s.Chains, 4), s.Temperature, cmp.Or(s.MoveSize, defaultMoveSize)}
}

// Plan implements [Search].
func (s Annealing) Plan() (Plan, error) {
	s = s.withDefaults()
	return Plan{Method: "annealing", Evaluations: s.Chains * (1 + s.Steps), Descents: 1}, errors.Join(
		checkCount("the number of annealing steps", s.Steps, 1e9), checkCount("the number of chains", s.Chains, 1e3),
		checkAmount("the temperature", s.Temperature), checkAmount("the move size", s.MoveSize))
}

func (s Annealing) run(ctx context.Context, e *explorer) error {
	s = s.withDefaults()
	team, err := e.newTeam(s.Chains)
	if err != nil {
		return err
	}
	found := slices.Repeat([]candidate{{cost: worst}}, s.Chains)
	err = team.each(ctx, s.Chains, func(w *worker, chain int) error {
		start, err := e.startFor(chain)
		if err == nil {
			found[chain], err = s.walk(ctx, w, start, e.random(forMoves, chain))
		}
		return err
	})
	if err != nil {
		return err
	}
	return e.handOver(ctx, team, slices.MinFunc(found, byCost))
}

// walk runs one chain, and returns the best candidate on its way.
func (s Annealing) walk(ctx context.Context, w *worker, weights []float64, random *rand.Rand) (candidate, error) {
	cost, err := w.cost(weights)
	best, trial := candidate{slices.Clone(weights), cost}, slices.Clone(weights)
	first, probes := s.Temperature, 0
	for step := 0; step < s.Steps && err == nil && ctx.Err() == nil; step++ {
		copy(trial, weights)
		move(trial, s.MoveSize, random)
		var next float64
		next, err = w.cost(trial)
		rise, temperature := next-cost, first*math.Pow(cooling, float64(step)/float64(s.Steps))
		if s.Temperature == 0 && probes < probingSteps {
			if temperature = 0; finite(rise) && rise != 0 {
				probes++
				first += math.Abs(rise) / probingSteps
			}
		}
		if next <= cost || random.Float64() < math.Exp(-rise/temperature) {
			weights, trial, cost = trial, weights, next
		}
		if cost < best.cost {
			best = candidate{append(best.weights[:0], weights...), cost}
		}
	}
	return best, err
}
