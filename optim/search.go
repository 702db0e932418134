package optim

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/internal/search"
)

// Search is a way to avoid a poor local minimum: [Restarts], [Annealing] or [Genetic]. Give one to
// [Minimize] for any graph, or to a fit through train.Settings.
type Search interface {
	// Plan checks the settings, and says what work they ask for.
	Plan() (search.Plan, error)
}

// ErrDiverged says that a cost or a weight is no longer finite.
var ErrDiverged = search.ErrDiverged

const defaultMoveSize = 2

// move adds a normal step to one weight. Its scale lies between size/100 and size, so that some
// moves cross a ridge and others settle into a valley.
func move(weights []float64, size float64, random *rand.Rand) {
	u := random.Float64()
	weights[random.IntN(len(weights))] += size * math.Pow(0.01, u*u) * random.NormFloat64()
}

func checkCount(name string, value, limit int) error {
	switch {
	case value < 0:
		return fmt.Errorf("%s is %d, but it cannot be negative", name, value)
	case value > limit:
		return fmt.Errorf("%s is %d, which is over the limit of %d", name, value, limit)
	}
	return nil
}

func checkAmount(name string, value float64) error {
	if value < 0 || !search.Finite(value) {
		return fmt.Errorf("%s is %v, but it must be finite and not negative", name, value)
	}
	return nil
}
