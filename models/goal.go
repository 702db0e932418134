package models

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Goal says more about what is to be learned. The zero value works. The columns that it names are
// columns of the inputs, and only Time remains an input.
type Goal struct {
	// AlsoPredict lists more targets. They and the first must all be quantities.
	AlsoPredict []string

	// Weight is the column that says how much each row counts in training. In the loss, a weight of 3
	// equals three copies of the row. Scores count every row once.
	Weight string
	// ClassWeights multiplies the weights of the rows of some classes.
	ClassWeights map[string]float64
	// Balance gives each class the same total weight.
	Balance bool

	// Positive is the one of two classes that Threshold is about; it may be left out if that is 1, yes or true.
	Positive string
	// Threshold is the probability from which Positive is predicted; by default 0.5.
	Threshold float64

	// Time is a column of dates or numbers. Held-out rows are then the latest, not a random choice.
	Time string
	// Group is a column such as a customer's ID. Rows with one value are then held out together.
	Group string
}

// roles names the columns of the inputs that the network does not read.
func (g Goal) roles() []string {
	return slices.DeleteFunc(append([]string{g.Weight, g.Group}, g.AlsoPredict...), func(name string) bool { return name == "" })
}

func (g Goal) needsClasses() bool { return g.Balance || len(g.ClassWeights) > 0 }

// classNamed matches a name as it would match a cell of the target.
func classNamed(target *data.TargetEncoder, name string) (int, error) {
	classes, err := target.Indices(data.Texts(target.Name, []string{name}))
	if err != nil {
		return 0, fmt.Errorf("%q is not one of the classes %.80q", name, target.Classes[:min(len(target.Classes), 20)])
	}
	return classes[0], nil
}

// rowWeights reads the column of weights, or returns nil if there is none.
func (g Goal) rowWeights(inputs *data.Table) ([]float64, error) {
	if g.Weight == "" {
		return nil, nil
	}
	column, err := inputs.Named(g.Weight)
	if err != nil {
		return nil, fmt.Errorf("the weights: %w", err)
	}
	return column.Weights()
}

// withClassWeights multiplies the rows' weights, if any, by those of their classes. The classes are
// balanced over the trained rows.
func (g Goal) withClassWeights(weights []float64, target *data.TargetEncoder, classes, trained []int) ([]float64, error) {
	switch {
	case !g.Balance && len(g.ClassWeights) == 0:
		return weights, nil
	case classes == nil:
		return nil, fmt.Errorf("there are no classes to weigh, since the target %q is a quantity", target.Name)
	case weights == nil:
		weights = slices.Repeat([]float64{1}, len(classes))
	}
	factors := slices.Repeat([]float64{1}, len(target.Classes))
	if g.Balance {
		factors = balanced(len(factors), weights, classes, trained)
	}
	for _, name := range slices.Sorted(maps.Keys(g.ClassWeights)) {
		class, err := classNamed(target, name)
		if w := g.ClassWeights[name]; err == nil && !(w > 0 && w <= math.MaxFloat32) {
			err = errors.New("each must be a number above 0")
		}
		if err != nil {
			return nil, fmt.Errorf("the class weights: %w", err)
		}
		factors[class] *= g.ClassWeights[name]
	}
	product := make([]float64, len(classes))
	for row, class := range classes {
		product[row] = weights[row] * factors[class]
	}
	return product, nil
}

// balanced returns, for each class, the total weight divided by the number of classes and by its own.
func balanced(count int, weights []float64, classes, rows []int) []float64 {
	factors, total := make([]float64, count), 0.0
	for _, row := range rows {
		factors[classes[row]] += weights[row]
		total += weights[row]
	}
	for class, own := range factors {
		if factors[class] = 1; own > 0 {
			factors[class] = total / (float64(count) * own)
		}
	}
	return factors
}
