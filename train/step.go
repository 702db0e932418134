package train

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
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
	example    map[string]int // the lengths of the symbols in the last declaration
	isDeclared bool
	learned    []string // the sorted names of the parameters that it trains, or else that it trained before a checkpoint
	batchAxis  batchAxis

	// These are for steps whose gradients are summed over several batches or ranks.
	sum   gradientSum[T]
	parts *graph.Symbolic[T]

	count    int // of updates
	runs     int // the place in the random stream
	averages []*average[T]
}

// Step returns a step that lowers a loss. The function declares its inputs with b.Floats and b.Ints, and returns
// one number, to which the terms of b.AddLoss are added. It is called in mode graph.Training for each new size of
// batch, and not for each run. A nil optimiser is optim.Adam.
//
// The step trains every parameter that the function declares, or only those under the prefixes: "critic" stands for
// "critic.hidden.weight". Each step has its own optimiser state. A mistake here is an error of its first run.
func (s *Session[T]) Step(optimizer optim.Optimizer, loss func(b *graph.Builder) *gorgonia.Node, prefixes ...string) *Step[T] {
	if err := s.checkOwn(); err != nil {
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
	step.descent = descent[T]{store: s.newStore(streamsEach * len(s.steps)), optimizer: settings.Optimizer, prefixes: slices.Clone(prefixes), rateVaries: true}
	step.setRate(settings.Optimizer.LearningRate())
	step.sizes = graph.NewSymbolic(step.store, graph.Training, func(b *graph.Builder) gorgonia.Nodes {
		return step.declareStep(b, step.declareLoss(b))
	})
	step.sum = gradientSum[T]{descent: &step.descent, accumulates: true}
	step.parts = graph.NewSymbolic(step.store, graph.Training, step.declarePart)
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
	s.example = lengthsIn(b)
	s.session.noteGiven(paramsIn(b)...)
	if !s.isDeclared {
		s.findLearners(b, loss)
	}
	return b.Do(loss, s.session.checkEarlyCopies())
}

// findLearners completes the first declaration.
func (s *Step[T]) findLearners(b *graph.Builder, loss *gorgonia.Node) {
	learners := s.learners(b)
	if len(learners) > 0 && b.Err() == nil && !graph.HasGradient(loss, learners...) {
		b.Failf("no gradient flows from the loss to the parameters that the step trains, such as %q: "+
			"none passes ArgMax, a comparison or StopGradient", learners[0].Name())
	}
	names := sortedNames(learners)
	if s.learned != nil && !slices.Equal(names, s.learned) { // a checkpoint was loaded
		b.Do(nil, otherParams(s.learned, names))
	}
	if b.Err() == nil {
		s.isDeclared, s.learned, s.batchAxis = true, names, batchAxisOf(b)
	}
}

func sortedNames(nodes gorgonia.Nodes) (names []string) {
	for _, n := range nodes {
		names = append(names, n.Name())
	}
	slices.Sort(names)
	return names
}

func (s *Step[T]) declarePart(b *graph.Builder) gorgonia.Nodes {
	loss := s.declareLoss(b)
	if s.sum.update == nil {
		b.Do(nil, s.sum.prepare(b, loss))
	}
	return s.sum.declarePart(b, loss, float64(batchAxisOf(b).length))
}

// batchAxis is the axis that counts the examples of a batch.
type batchAxis struct {
	input        string // empty if there is none
	axis, length int
}

// batchAxisOf finds the axis with the symbol batch, or else the first of any input.
func batchAxisOf(b *graph.Builder) batchAxis {
	found := batchAxis{length: 1}
	for _, in := range b.BatchInputs() {
		if axis := slices.Index(in.Axes, "batch"); axis >= 0 {
			return batchAxis{in.Name, axis, in.Node.Shape()[axis]}
		}
		if found.input == "" && len(in.Axes) > 0 {
			found = batchAxis{in.Name, 0, in.Node.Shape()[0]}
		}
	}
	return found
}

// examples takes a batch that has been checked.
func (a batchAxis) examples(batch graph.Tensors) int {
	if a.input == "" {
		return 1
	}
	return batch[a.input].Shape[a.axis]
}

// Run updates the parameters once, and returns the batch's loss before the update. It ignores the tensors that
// the loss does not ask for. The first run of each size compiles; the later ones allocate nothing.
//
// A loss that is not finite gives [ErrDiverged], and has spoilt the parameters. After any other error they are unchanged.
func (s *Step[T]) Run(batch graph.Tensors) (loss float64, err error) {
	if err := s.check(); err != nil {
		return 0, err
	}
	o, err := s.run(batch)
	if err == nil && notFinite(o.loss) {
		err = fmt.Errorf("%w: the loss is %v; try a lower learning rate, or scale the inputs", ErrDiverged, o.loss)
	}
	return o.loss, err
}

func (s *Step[T]) run(batch graph.Tensors) (outcome, error) {
	f, err := s.sizes.For(batch)
	if err != nil {
		return outcome{}, err
	}
	s.store.Seek(s.runs, 0, 0)
	if err := f.RunOn(batch); err != nil {
		return outcome{}, err
	}
	return s.outcomeOf(f, s.batchAxis.examples(batch)), s.advance(1)
}

// runParts is run for the batches of one step. Those of the other ranks count too, and some rank has one.
// No rank has more than most.
func (s *Step[T]) runParts(batches []graph.Tensors, most int, team *ranks.Team) (outcome, error) {
	for i, batch := range batches {
		f, err := s.parts.For(batch)
		if err != nil {
			return outcome{}, err
		}
		if i == 0 { // not before, since the first compilation makes the block
			s.sum.begin(len(batches))
		}
		s.store.Seek(s.runs+i*team.Size()+team.Rank(), 0, 0) // so that each part draws its own numbers
		if err := f.RunOn(batch); err != nil {
			return outcome{}, err
		}
		s.sum.add(f, s.batchAxis.examples(batch))
	}
	if len(batches) == 0 {
		s.sum.begin(0)
	}
	s.store.Seek(s.runs, 0, 0)
	o, err := s.sum.finish(team)
	if err != nil {
		return outcome{}, err
	}
	return o, s.advance(most * team.Size())
}

// advance follows each update.
func (s *Step[T]) advance(runs int) error {
	s.count++
	s.runs += runs
	for _, a := range s.averages {
		if err := a.update(); err != nil {
			return err
		}
	}
	return nil
}

// Count is how many updates the step has made, including those before a checkpoint that was loaded.
func (s *Step[T]) Count() int {
	if s == nil {
		return 0
	}
	return s.count
}

// Terms returns what b.AddLoss and b.AddMetric were given in the last run, by name.
func (s *Step[T]) Terms() map[string]float64 {
	terms := map[string]float64{}
	if s.check() == nil {
		for i, name := range s.terms {
			terms[name] = s.termValues[i]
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
