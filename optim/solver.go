package optim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/search"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Solver is an [Optimizer] as a gorgonia.Solver, for programs that run a graph on a machine
// themselves. It holds the optimiser's state, so give it the same parameters, in the same order,
// at every step. [Frozen] goes by the names of their nodes.
type Solver struct {
	optimizer Optimizer
	rate      float64
	stepper   interface {
		step(model []gorgonia.ValueGrad, rate float64) error
	}
}

var _ gorgonia.Solver = (*Solver)(nil)

// NewSolver returns a solver that follows o.
func NewSolver(o Optimizer) *Solver {
	o = orAdam(o)
	return &Solver{optimizer: o, rate: o.LearningRate()}
}

// SetRate changes the learning rate for the steps that follow.
func (s *Solver) SetRate(rate float64) { s.rate = rate }

// Step updates each parameter in place and, like gorgonia's solvers, sets its gradient to zero.
func (s *Solver) Step(model []gorgonia.ValueGrad) (err error) {
	defer translate.Recover(&err)
	switch {
	case len(model) == 0 || model[0].Value() == nil:
		return errors.New("there are no parameters with values to update")
	case !(s.rate > 0) || !search.Finite(s.rate):
		return fmt.Errorf("the learning rate is %v, but it must be a positive number", s.rate)
	case s.stepper != nil:
	case model[0].Value().Dtype() == graph.DtypeOf[float32]():
		s.stepper = &stepper[float32]{optimizer: s.optimizer}
	default:
		s.stepper = &stepper[float64]{optimizer: s.optimizer}
	}
	return s.stepper.step(model, s.rate)
}

// stepper is a compiled function from the rate, the weights and their gradients to the next weights.
type stepper[T graph.Float] struct {
	optimizer Optimizer
	function  *graph.Function[T]
	tables    [][]T // the rate, and then each weight and its gradient
}

func (s *stepper[T]) step(model []gorgonia.ValueGrad, rate float64) (err error) {
	if s.tables == nil {
		s.tables = append([][]T{{0}}, make([][]T, 2*len(model))...)
	}
	if len(s.tables) != 1+2*len(model) {
		return fmt.Errorf("the solver started with %d parameters, but is now given %d", len(s.tables)/2, len(model))
	}
	s.tables[0][0] = T(rate)
	for i, param := range model {
		if err := s.point(param, s.tables[1+2*i:]); err != nil {
			return fmt.Errorf("parameter %d, %v: %w", i+1, param, err)
		}
	}
	if s.function == nil {
		if s.function, err = s.compile(model); err != nil {
			return err
		}
	}
	if err := s.function.Run(nil, s.tables...); err != nil {
		return err
	}
	for i := range model {
		s.function.Read(i, s.tables[1+2*i])
		clear(s.tables[2+2*i])
	}
	return nil
}

// point sets the first two tables to the memory of a parameter and of its gradient.
func (s *stepper[T]) point(param gorgonia.ValueGrad, tables [][]T) error {
	grad, err := param.Grad()
	if err != nil || grad == nil || param.Value() == nil {
		return errors.New("it has no value or no gradient: differentiate the cost, and run the machine first")
	}
	weights, slopes := translate.Memory[T](param.Value()), translate.Memory[T](grad)
	switch {
	case weights == nil || len(slopes) != len(weights):
		return fmt.Errorf("its value and its gradient must be %v, of one size, and no views", graph.DtypeOf[T]())
	case s.function != nil && len(weights) != len(tables[0]):
		return fmt.Errorf("it has %d numbers, but had %d at the first step", len(weights), len(tables[0]))
	}
	tables[0], tables[1] = weights, slopes
	return nil
}

func (s *stepper[T]) compile(model []gorgonia.ValueGrad) (*graph.Function[T], error) {
	params := graph.NewParams[T](0)
	b := graph.NewBuilder(params, graph.Training)
	inputs := gorgonia.Nodes{b.Input("(rate)")}
	var weights, grads gorgonia.Nodes
	for i, param := range model {
		name, size := fmt.Sprintf("(weight %d)", i+1), len(s.tables[1+2*i])
		if n, ok := param.(gorgonia.Namer); ok {
			name = n.Name()
		}
		if slices.ContainsFunc(weights, func(w *gorgonia.Node) bool { return w.Name() == name }) {
			name = fmt.Sprint(name, ".", i+1) // gorgonia lets two nodes have one name
		}
		shape := []int{size} // the fastest layout
		if goesByRows(s.optimizer) && param.Value().Shape().Dims() == 2 {
			shape = param.Value().Shape()
		}
		w, g := b.Input(name, shape...), b.Input(fmt.Sprintf("(gradient %d)", i+1), shape...)
		inputs, weights, grads = append(inputs, w, g), append(weights, w), append(grads, g)
	}
	return graph.NewStore[T](params, 0).Compile(b, inputs, nextValues(b, s.optimizer, inputs[0], weights, grads))
}
