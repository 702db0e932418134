package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/search"
)

// Genetic is a genetic algorithm over the weights. The first generation is the starts that
// [Restarts] would use. In each later one the best member survives, and every other place goes to a
// child of two parents, each the better of two members picked at random. Members are judged in
// parallel. Gradient descent goes on from the best.
type Genetic struct {
	Generations int     // after the first; default 200; at most 10,000,000
	Population  int     // default 40; from 2 to 100,000
	MoveSize    float64 // the standard deviation of the largest mutations; default 2
}

// maxGenes is the most weights that the members of a generation may have together.
const maxGenes = 1 << 28

func (s Genetic) withDefaults() Genetic {
	return Genetic{cmp.Or(s.Generations, 200), cmp.Or(s.Population, 40), cmp.Or(s.MoveSize, defaultMoveSize)}
}

// Plan implements [Search].
func (s Genetic) Plan() (search.Plan, error) {
	if s = s.withDefaults(); s.Population == 1 {
		return search.Plan{}, errors.New("the population is 1, but it must be at least 2")
	}
	return search.Plan{Method: "genetic", Evaluations: s.Population + s.Generations*(s.Population-1), Descents: 1, Run: s.run}, errors.Join(
		checkCount("the number of generations", s.Generations, 1e7), checkCount("the population", s.Population, 1e5),
		checkAmount("the move size", s.MoveSize))
}

func (s Genetic) run(ctx context.Context, e *search.Explorer) error {
	if s = s.withDefaults(); len(e.Start) > maxGenes/s.Population {
		return fmt.Errorf("a population of %d with %d weights each is over the limit of %d numbers", s.Population, len(e.Start), maxGenes)
	}
	team, err := e.NewTeam(s.Population)
	if err != nil {
		return err
	}
	members := slices.Repeat([]search.Candidate{{Cost: search.Worst}}, s.Population)
	err = team.Each(ctx, len(members), func(w *search.Seat, i int) (err error) {
		if members[i].Weights, err = e.StartFor(i); err == nil {
			members[i].Cost, err = w.Judge(members[i].Weights)
		}
		return err
	})
	next, random := make([]search.Candidate, s.Population), e.Moves(0)
	for generation := 0; generation < s.Generations && err == nil && ctx.Err() == nil; generation++ {
		best, children := slices.MinFunc(members, search.ByCost), next[1:]
		next[0] = search.Candidate{Weights: append(next[0].Weights[:0], best.Weights...), Cost: best.Cost}
		for i := range children {
			children[i] = search.Candidate{Weights: s.breed(children[i].Weights[:0], members, random), Cost: search.Worst}
		}
		err = team.Each(ctx, len(children), func(w *search.Seat, i int) (err error) {
			children[i].Cost, err = w.Judge(children[i].Weights)
			return err
		})
		members, next = next, members
	}
	if err != nil {
		return err
	}
	return e.HandOver(ctx, team, slices.MinFunc(members, search.ByCost))
}

// breed appends to child one parent's weights, with a stretch from another's, and mutates them.
func (s Genetic) breed(child []float64, members []search.Candidate, random *rand.Rand) []float64 {
	child = append(child, tournament(members, random)...)
	i, j := random.IntN(len(child)+1), random.IntN(len(child)+1)
	copy(child[min(i, j):max(i, j)], tournament(members, random)[min(i, j):])
	move(child, s.MoveSize, random)
	return child
}

func tournament(members []search.Candidate, random *rand.Rand) []float64 {
	a, b := members[random.IntN(len(members))], members[random.IntN(len(members))]
	if b.Cost < a.Cost {
		return b.Weights
	}
	return a.Weights
}
