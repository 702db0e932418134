package optim

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/search"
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
func (s Annealing) Plan() (search.Plan, error) {
	s = s.withDefaults()
	return search.Plan{Method: "annealing", Evaluations: s.Chains * (1 + s.Steps), Descents: 1, Run: s.run}, errors.Join(
		checkCount("the number of annealing steps", s.Steps, 1e9), checkCount("the number of chains", s.Chains, 1e3),
		checkAmount("the temperature", s.Temperature), checkAmount("the move size", s.MoveSize))
}

func (s Annealing) run(ctx context.Context, e *search.Explorer) error {
	s = s.withDefaults()
	team, err := e.NewTeam(s.Chains)
	if err != nil {
		return err
	}
	found := slices.Repeat([]search.Candidate{{Cost: search.Worst}}, s.Chains)
	err = team.Each(ctx, s.Chains, func(w *search.Seat, chain int) error {
		start, err := e.StartFor(chain)
		if err == nil {
			found[chain], err = s.walk(ctx, w, start, e.Moves(chain))
		}
		return err
	})
	if err != nil {
		return err
	}
	return e.HandOver(ctx, team, slices.MinFunc(found, search.ByCost))
}

// walk runs one chain, and returns the best candidate on its way.
func (s Annealing) walk(ctx context.Context, w *search.Seat, weights []float64, random *rand.Rand) (search.Candidate, error) {
	cost, err := w.Judge(weights)
	best, trial := search.Candidate{Weights: slices.Clone(weights), Cost: cost}, slices.Clone(weights)
	first, probes := s.Temperature, 0
	for step := 0; step < s.Steps && err == nil && ctx.Err() == nil; step++ {
		copy(trial, weights)
		move(trial, s.MoveSize, random)
		var next float64
		next, err = w.Judge(trial)
		rise, temperature := next-cost, first*math.Pow(cooling, float64(step)/float64(s.Steps))
		if s.Temperature == 0 && probes < probingSteps {
			if temperature = 0; search.Finite(rise) && rise != 0 {
				probes++
				first += math.Abs(rise) / probingSteps
			}
		}
		if next <= cost || random.Float64() < math.Exp(-rise/temperature) {
			weights, trial, cost = trial, weights, next
		}
		if cost < best.Cost {
			best = search.Candidate{Weights: append(best.Weights[:0], weights...), Cost: cost}
		}
	}
	return best, err
}
