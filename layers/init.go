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

// Normal draws starting values from a normal distribution with that mean and standard deviation.
func Normal(mean, deviation float64) graph.Init {
	return func(values []float64, _ []int, random *rand.Rand) {
		for i := range values {
			values[i] = mean + deviation*random.NormFloat64()
		}
	}
}

// Constant starts every value at the same number.
func Constant(value float64) graph.Init { return Uniform(value, value) }

// inputsOf is how many weights each unit or filter has, which is all the axes but the last.
func inputsOf(values []float64, shape []int) int {
	if len(shape) == 1 {
		return shape[0]
	}
	return len(values) / shape[len(shape)-1]
}

func within(limit float64, values []float64, shape []int, random *rand.Rand) {
	Uniform(-limit, limit)(values, shape, random)
}

// Glorot draws weights evenly within ±√(6/(inputs + units)), which keeps the variance level both
// forward and backward.
func Glorot(values []float64, shape []int, random *rand.Rand) {
	within(math.Sqrt(6/float64(inputsOf(values, shape)+shape[len(shape)-1])), values, shape, random)
}

// LeCun draws weights evenly within ±√(3/inputs), which keeps the variance level going forward.
func LeCun(values []float64, shape []int, random *rand.Rand) {
	within(math.Sqrt(3/float64(inputsOf(values, shape))), values, shape, random)
}

// He draws weights evenly within ±√(6/inputs), which suits deep stacks of [ReLU].
func He(values []float64, shape []int, random *rand.Rand) {
	within(math.Sqrt(6/float64(inputsOf(values, shape))), values, shape, random)
}
