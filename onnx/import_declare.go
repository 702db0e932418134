package onnx

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// importer declares an imported network once, for one batch size and mode.
type importer struct {
	*graph.Builder
	model *Imported

	step    importStep // the one being declared
	batch   int
	budget  allowance
	values  map[string]operand
	params  map[string]*gorgonia.Node
	weights []operand // that were declared, in order
}

// trialBatch stands in for a batch size that the file leaves open. 1 would broadcast with anything.
const trialBatch = 2

// try declares the network at its own batch size, so that all it lacks is found on import.
func (m *Imported) try() error {
	im := &importer{Builder: graph.NewBuilder(graph.NewParams[float32](0), graph.Predicting), model: m}
	var inputs gorgonia.Nodes
	budget := allowance{limit: m.limit}
	for i, port := range m.inputs {
		shape := []int{1}
		if len(port.Shape) > 0 {
			shape = withBatch(port.Shape, cmp.Or(port.Shape[0], trialBatch))
		}
		if err := budget.spend(shape...); err != nil {
			return fmt.Errorf("input %q: %w", port.Name, err)
		}
		inputs = append(inputs, im.Input(fmt.Sprintf("(input %d)", i), shape...))
	}
	if im.declare(inputs); im.Err() != nil {
		return im.Err()
	}
	for i, port := range m.outputs {
		v := im.values[port.Name]
		if m.outputs[i].Shape = v.shape; m.fixedBatch() == 0 && v.varies && len(v.shape) > 0 && v.shape[0] == trialBatch {
			m.outputs[i].Shape = withBatch(v.shape, 0)
		}
	}
	// Only the shapes and the weights are needed later, so the graph may go.
	m.trial = &importer{batch: im.batch, values: map[string]operand{}, weights: im.weights}
	for name, v := range im.values {
		m.trial.values[name] = operand{shape: v.shape}
	}
	return nil
}

// fixedBatch returns the batch size that the file has built in, or 0.
func (m *Imported) fixedBatch() int {
	if len(m.inputs) == 0 || len(m.inputs[0].Shape) == 0 {
		return 0
	}
	return m.inputs[0].Shape[0]
}

func (im *importer) declare(inputs gorgonia.Nodes) gorgonia.Nodes {
	m := im.model
	im.values, im.params = maps.Clone(m.stored), map[string]*gorgonia.Node{}
	im.attempt("the inputs", func() { im.bind(inputs) })
	for _, im.step = range m.steps {
		im.attempt(im.step, im.declareStep)
	}
	outputs := make(gorgonia.Nodes, len(m.outputs))
	for i, port := range m.outputs {
		im.attempt(fmt.Sprintf("output %q", port.Name), func() {
			v := im.values[port.Name]
			if v.whole || v.compared {
				im.refuse("an output of integers or truth values")
			}
			outputs[i] = im.nodeOf(v, plainOrder(len(v.shape)))
		})
	}
	return outputs
}

func (im *importer) bind(inputs gorgonia.Nodes) {
	m := im.model
	im.need(len(inputs) == len(m.inputs) && !slices.Contains(inputs, nil), "there must be %d, and none nil", len(m.inputs))
	im.batch, im.budget.limit = 1, m.limit
	for i, port := range m.inputs {
		shape := []int(inputs[i].Shape().Clone())
		if len(port.Shape) == 0 && elementsIn(shape) == 1 {
			shape = nil
		}
		im.need(len(shape) == len(port.Shape) && (len(shape) == 0 || slices.Equal(shape[1:], port.Shape[1:])),
			"%q has shape %v, but needs %v, with any first length", port.Name, shape, port.Shape)
		if i == 0 && len(shape) > 0 {
			im.batch = shape[0]
		}
		im.values[port.Name] = operand{shape: shape, order: plainOrder(len(shape)), node: inputs[i], varies: true}
	}
	if m.trial != nil { // the size of a batch is the caller's choice, not the file's
		im.budget.limit *= im.batch
	}
}

func (im *importer) declareStep() {
	rule, declared := opRules[im.step.op], len(im.weights)
	inputs := make([]operand, max(len(im.step.inputs), min(rule.most, mostFixedInputs)))
	varies := false
	for i, name := range im.step.inputs {
		inputs[i] = im.values[name]
		varies = varies || inputs[i].varies
	}
	if rule.most > mostFixedInputs {
		inputs = inputs[:len(im.step.inputs)]
		im.need(!slices.Contains(im.step.inputs, ""), "an input has no name")
	}
	v := rule.declare(im, inputs)
	if im.Err() != nil {
		return
	}
	if len(inputs) > 0 && inputs[0].compared { // ONNX has no arithmetic on truth values, so other ops only move them
		v.compared = !slices.Contains([]string{"Cast", "CastLike", "Shape", "Where"}, im.step.op)
	}
	if v.varies = varies && v.node != nil; v.varies {
		im.spendPerExample(v.shape...)
	} else if v.node != nil {
		im.spend(v.shape...)
	}
	if shape, ok := im.rebatched(); ok && v.varies && !slices.Equal(shape, v.shape) {
		im.refuseBatch()
	}
	if len(im.weights) > declared && v.node != nil && im.step.layer == "" {
		im.Name(im.step.output, v.node)
	}
	im.values[im.step.output] = v
}

// rebatched returns the shape that the step must give, if the file was made for another batch size.
// Such a file has that size in its constants, which can be replaced only while the examples stay first.
func (im *importer) rebatched() (shape []int, ok bool) {
	fixed := im.model.fixedBatch()
	if im.model.trial == nil || fixed == 0 || fixed == im.batch {
		return nil, false
	}
	if shape = im.model.trial.values[im.step.output].shape; len(shape) == 0 || shape[0]%fixed != 0 {
		return []int{-1}, true
	}
	return withBatch(shape, shape[0]/fixed*im.batch), true
}

func (im *importer) refuseBatch() {
	im.refuse("a batch of %d, in a file for batches of %d whose examples do not stay on the first axis,", im.batch, im.model.fixedBatch())
}

// actOn ends a step that mixes or moves the places on an axis of x, if those are the examples of a batch
// that the file was not made for. The shapes alone would not show that, as in a softmax of x.view(-1).
func (im *importer) actOn(x operand, axis int) {
	if _, isRebatched := im.rebatched(); isRebatched && x.varies && axis == 0 {
		im.refuseBatch()
	}
}

// broadcast is actOn for an operand that gets new axes in front, until it has so many.
func (im *importer) broadcast(x operand, axes int) {
	if len(x.shape) < axes {
		im.actOn(x, 0)
	}
}

// param declares a weight, once.
func (im *importer) param(w operand) *gorgonia.Node {
	if w.mergedInto != "" && im.model.trial != nil && !im.Holds(w.weight) { // the model was saved with the two tied
		w.weight = w.mergedInto
	}
	if im.params[w.weight] != nil {
		return im.params[w.weight]
	}
	im.keep(w)
	declare := im.Param
	if w.role == bufferRole {
		declare = im.Buffer
	}
	node := declare(w.weight, func([]float64, []int, *rand.Rand) {
		if im.model.trial != nil {
			im.Failf("the parameters lack %q: start from onnx.ParamsOf or onnx.NewModel", w.weight)
		}
	}, w.shapeIn(w.order)...)
	if w.role == maskedRole && im.Mode() == graph.Training {
		node = im.Mul(node, im.Table(nonZero(w.numbersIn(w.order)), w.shapeIn(w.order)...))
	}
	im.params[w.weight] = node
	return node
}

// nonZero returns 0 for each 0, and 1 for any other number.
func nonZero(numbers []float64) []float64 {
	marks := make([]float64, len(numbers))
	for i, number := range numbers {
		if number != 0 {
			marks[i] = 1
		}
	}
	return marks
}

// keep lists a weight for ParamsOf.
func (im *importer) keep(w operand) {
	im.spend(w.shape...)
	im.weights = append(im.weights, w)
}

// abandoned carries an error from deep in a rule up to attempt, which keeps the rules short.
type abandoned struct{ error }

// attempt runs declare unless there has been a failure, and adds the place to any new one.
func (im *importer) attempt(place any, declare func()) {
	if im.Err() != nil {
		return
	}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abandoned:
			im.Failf("%v: %w", place, cause.error)
		default:
			im.Failf("%v: %v", place, cause)
		}
	}()
	declare()
}

func (im *importer) check(err error) {
	if err != nil {
		panic(abandoned{err})
	}
}

// need ends the step unless the file keeps to a rule of ONNX.
func (im *importer) need(ok bool, format string, args ...any) {
	if !ok {
		im.check(fmt.Errorf(format, args...))
	}
}

// refuse ends the step, and names what is not supported.
func (im *importer) refuse(format string, args ...any) { im.check(cannotImport(format, args...)) }

// spend ends the step if a tensor of that shape would pass the limits.
func (im *importer) spend(shape ...int) { im.check(im.budget.spend(shape...)) }

// spendPerExample is spend for a tensor that only a run allocates, at the batch size of that run.
func (im *importer) spendPerExample(shape ...int) {
	im.fits(shape)
	im.spend(elementsIn(shape) / im.batch)
}

// fits ends the step unless a graph can hold a tensor of that shape, whose size then cannot overflow.
func (im *importer) fits(shape []int) { im.check((&allowance{limit: math.MaxInt32}).spend(shape...)) }
