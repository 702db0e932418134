package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"gorgonia.org/gorgonia"
)

// Step is a loss with its optimiser: forward, backward and update, compiled as one for each size of batch.
type Step[T graph.Float] struct {
	descent[T]
	session *Session[T]
	loss    func(b *graph.Builder) *gorgonia.Node
	err     error // of the arguments

	sizes      *graph.Symbolic[T]
	isDeclared bool
	runs       int // the place in the random stream
	last       *graph.Function[T]
}

// Step returns a step that lowers a loss. The function declares its inputs with b.Floats and b.Ints, and returns
// one number, to which the terms of b.AddLoss are added. It is called in mode graph.Training for each new size of
// batch, and not for each run. A nil optimiser is optim.Adam.
//
// The step trains every parameter that the function declares, or only those under the prefixes: "critic" stands for
// "critic.hidden.weight". Each step has its own optimiser state. A mistake here is an error of its first run.
func (s *Session[T]) Step(optimizer optim.Optimizer, loss func(b *graph.Builder) *gorgonia.Node, prefixes ...string) *Step[T] {
	if err := s.check(); err != nil {
		return &Step[T]{err: err}
	}
	settings, err := Settings{Optimizer: optimizer}.withDefaults()
	if loss == nil {
		err = errors.New("the step's loss function is nil")
	}
	if err != nil {
		return &Step[T]{err: err}
	}
	step := &Step[T]{session: s, loss: loss}
	step.descent = descent[T]{store: s.newStore(2 * len(s.steps)), optimizer: settings.Optimizer, prefixes: slices.Clone(prefixes), rateVaries: true}
	step.setRate(settings.Optimizer.LearningRate())
	step.sizes = graph.NewSymbolic(step.store, graph.Training, func(b *graph.Builder) gorgonia.Nodes {
		return step.declareStep(b, step.declareLoss(b))
	})
	s.steps = append(s.steps, step)
	step.store.ShareScratch(s.steps[0].store)
	return step
}

func (s *Step[T]) check() error {
	if s == nil || s.session == nil && s.err == nil {
		return errors.New("the step is nil or empty: get one from Session.Step")
	}
	return s.err
}

func (s *Step[T]) declareLoss(b *graph.Builder) *gorgonia.Node {
	loss := withAddedLosses(b, checkLoss(b, "the loss", s.loss(b)))
	s.isDeclared = s.isDeclared || b.Err() == nil
	return loss
}

// Run updates the parameters once, and returns the batch's loss before the update. It ignores the tensors that
// the loss does not ask for. The first run of each size compiles; the later ones allocate nothing.
//
// A loss that is not finite gives [ErrDiverged], and has spoilt the parameters. After any other error they are unchanged.
func (s *Step[T]) Run(batch graph.Tensors) (loss float64, err error) {
	if err := s.check(); err != nil {
		return 0, err
	}
	f, err := s.sizes.For(batch)
	if err != nil {
		return 0, err
	}
	s.store.Seek(s.runs, 0, 0)
	if err := f.RunOn(batch); err != nil {
		return 0, err
	}
	s.runs++
	s.last = f
	loss = float64(f.Scalar(0))
	if notFinite(loss) {
		return loss, fmt.Errorf("%w: the loss is %v; try a lower learning rate, or scale the inputs", ErrDiverged, loss)
	}
	return loss, nil
}

// Terms returns what b.AddLoss and b.AddMetric were given in the last run, by name.
func (s *Step[T]) Terms() map[string]float64 {
	terms := map[string]float64{}
	if s.check() == nil && s.last != nil {
		for i, name := range s.terms {
			terms[name] = float64(s.last.Scalar(1 + i))
		}
	}
	return terms
}

// SetRate sets the learning rate of the later runs. It compiles nothing.
func (s *Step[T]) SetRate(rate float64) error {
	if err := s.check(); err != nil {
		return err
	}
	if !(rate >= 0) || math.IsInf(rate, 0) {
		return fmt.Errorf("the learning rate is %v, but it must be a number from 0 up", rate)
	}
	s.setRate(rate)
	return nil
}
