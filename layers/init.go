package layers

import (
	"math"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/graph"
)

// Uniform draws starting values evenly between low and high.
func Uniform(low, high float64) graph.Init {
	return func(values []float64, _ []int, random *rand.Rand) {
		for i := range values {
			values[i] = low + (high-low)*random.Float64()
		}
	}
}

// Glorot draws a weight matrix evenly within ±√(6/(inputs + units)), which keeps the variance
// level both forward and backward.
func Glorot(values []float64, shape []int, random *rand.Rand) {
	limit := math.Sqrt(6 / float64(shape[0]+shape[len(shape)-1]))
	Uniform(-limit, limit)(values, shape, random)
}

// LeCun draws a weight matrix evenly within ±√(3/inputs), which keeps the variance level going forward.
func LeCun(values []float64, shape []int, random *rand.Rand) {
	limit := math.Sqrt(3 / float64(shape[0]))
	Uniform(-limit, limit)(values, shape, random)
}

// He draws a weight matrix evenly within ±√(6/inputs), which suits deep stacks of [ReLU].
func He(values []float64, shape []int, random *rand.Rand) {
	limit := math.Sqrt(6 / float64(shape[0]))
	Uniform(-limit, limit)(values, shape, random)
}
