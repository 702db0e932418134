package optim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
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
func (s Genetic) Plan() (Plan, error) {
	if s = s.withDefaults(); s.Population == 1 {
		return Plan{}, errors.New("the population is 1, but it must be at least 2")
	}
	return Plan{Method: "genetic", Evaluations: s.Population + s.Generations*(s.Population-1), Descents: 1}, errors.Join(
		checkCount("the number of generations", s.Generations, 1e7), checkCount("the population", s.Population, 1e5),
		checkAmount("the move size", s.MoveSize))
}

func (s Genetic) run(ctx context.Context, e *explorer) error {
	if s = s.withDefaults(); len(e.start) > maxGenes/s.Population {
		return fmt.Errorf("a population of %d with %d weights each is over the limit of %d numbers", s.Population, len(e.start), maxGenes)
	}
	team, err := e.newTeam(s.Population)
	if err != nil {
		return err
	}
	members := slices.Repeat([]candidate{{cost: worst}}, s.Population)
	err = team.each(ctx, len(members), func(w *worker, i int) (err error) {
		if members[i].weights, err = e.startFor(i); err == nil {
			members[i].cost, err = w.cost(members[i].weights)
		}
		return err
	})
	next, random := make([]candidate, s.Population), e.random(forMoves, 0)
	for generation := 0; generation < s.Generations && err == nil && ctx.Err() == nil; generation++ {
		best, children := slices.MinFunc(members, byCost), next[1:]
		next[0] = candidate{append(next[0].weights[:0], best.weights...), best.cost}
		for i := range children {
			children[i] = candidate{s.breed(children[i].weights[:0], members, random), worst}
		}
		err = team.each(ctx, len(children), func(w *worker, i int) (err error) {
			children[i].cost, err = w.cost(children[i].weights)
			return err
		})
		members, next = next, members
	}
	if err != nil {
		return err
	}
	return e.handOver(ctx, team, slices.MinFunc(members, byCost))
}

// breed appends to child one parent's weights, with a stretch from another's, and mutates them.
func (s Genetic) breed(child []float64, members []candidate, random *rand.Rand) []float64 {
	child = append(child, tournament(members, random)...)
	i, j := random.IntN(len(child)+1), random.IntN(len(child)+1)
	copy(child[min(i, j):max(i, j)], tournament(members, random)[min(i, j):])
	move(child, s.MoveSize, random)
	return child
}

func tournament(members []candidate, random *rand.Rand) []float64 {
	a, b := members[random.IntN(len(members))], members[random.IntN(len(members))]
	if b.cost < a.cost {
		return b.weights
	}
	return a.weights
}
