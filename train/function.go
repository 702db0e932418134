package train

import (
	"errors"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// Function predicts one tensor with a session's parameters, as they are at each run. It is for one goroutine at a time.
type Function[T graph.Float] struct{ *predictor[T] }

// MultiFunction is a [Function] with several named outputs.
type MultiFunction[T graph.Float] struct{ *predictor[T] }

// outputName is that of a Function's one output.
const outputName = "output"

// Function returns a function of the inputs that declare asks for with b.Floats and b.Ints. That is called in mode
// graph.Predicting for each new size of batch, and not for each run. A mistake here is an error of the first run.
// So is a new parameter, once the session's steps have all run or it has none and has loaded a file, since nothing
// would train it.
//
// It may keep a b.State, such as a key-value cache, and b.Update it. Each function has its own states, which are no
// part of a checkpoint. Its random nodes draw anew in each run, and never change what a step draws.
func (s *Session[T]) Function(declare func(b *graph.Builder) *gorgonia.Node) *Function[T] {
	if declare == nil {
		return &Function[T]{s.newPredictor(nil)}
	}
	return &Function[T]{s.newPredictor(func(b *graph.Builder) Nodes { return Nodes{outputName: declare(b)} })}
}

// MultiFunction is [Session.Function] for several outputs.
func (s *Session[T]) MultiFunction(declare func(b *graph.Builder) Nodes) *MultiFunction[T] {
	return &MultiFunction[T]{s.newPredictor(declare)}
}

// Run returns the output for a batch, in new memory: ints for a node of integers, and otherwise Ts. It ignores
// the tensors that the function does not ask for. The first run of each size compiles.
func (f *Function[T]) Run(batch graph.Tensors) (output graph.Tensor, err error) {
	err = f.RunInto(&output, batch)
	return output, err
}

// RunInto is [Function.Run] into a tensor, whose memory it uses if that has the right type and size. It then allocates nothing.
func (f *Function[T]) RunInto(output *graph.Tensor, batch graph.Tensors) error {
	if f == nil || output == nil {
		return errNoOutput
	}
	compiled, err := f.run(batch)
	if err == nil {
		compiled.ReadTensor(0, output)
	}
	return err
}

// Run is like [Function.Run].
func (f *MultiFunction[T]) Run(batch graph.Tensors) (graph.Tensors, error) {
	outputs := graph.Tensors{}
	if err := f.RunInto(outputs, batch); err != nil {
		return nil, err
	}
	return outputs, nil
}

// RunInto is like [Function.RunInto].
func (f *MultiFunction[T]) RunInto(outputs, batch graph.Tensors) error {
	if f == nil || outputs == nil {
		return errNoOutput
	}
	compiled, err := f.run(batch)
	if err != nil {
		return err
	}
	for i, name := range f.outputs {
		output := outputs[name]
		compiled.ReadTensor(i, &output)
		outputs[name] = output
	}
	return nil
}

var errNoOutput = errors.New("the function, or the place for its output, is nil")

// predictor is what both kinds of function are made of.
type predictor[T graph.Float] struct {
	session *Session[T]
	declare func(b *graph.Builder) Nodes
	err     error // of the arguments

	store      *graph.Store[T]
	sizes      *graph.Symbolic[T]
	outputs    []string       // in alphabetical order
	example    map[string]int // the lengths of the symbols in the last declaration
	isDeclared bool
	hasRun     bool // since its states were zero
	runs       int  // the place in the random stream
}

func (s *Session[T]) newPredictor(declare func(b *graph.Builder) Nodes) *predictor[T] {
	if err := s.check(); err != nil {
		return &predictor[T]{err: err}
	}
	if declare == nil {
		return &predictor[T]{err: errors.New("the function that declares the outputs is nil")}
	}
	p := &predictor[T]{session: s, declare: declare}
	p.begin(streamsEach*len(s.functions) + functionStream)
	s.functions = append(s.functions, p)
	return p
}

// begin forgets what was compiled, and the states.
func (p *predictor[T]) begin(stream int) {
	p.store = p.session.newStore(stream)
	p.sizes = graph.NewSymbolic(p.store, graph.Predicting, p.declareOutputs)
}

func (p *predictor[T]) declareOutputs(b *graph.Builder) (outputs gorgonia.Nodes) {
	named := p.declare(b)
	if !p.isDeclared {
		p.session.checkGiven(b)
	}
	names := slices.Sorted(maps.Keys(named))
	for _, name := range names {
		if named[name] == nil {
			b.Failf("the function returned nil for %q", name)
		}
		outputs = append(outputs, named[name])
	}
	switch {
	case b.Err() != nil:
	case p.isDeclared && !slices.Equal(names, p.outputs):
		b.Failf("the outputs must be the same for every batch, but they were %q and are now %q", p.outputs, names)
	default:
		p.outputs, p.isDeclared = names, true
		p.example = lengthsIn(b)
	}
	return outputs
}

func (p *predictor[T]) check() error {
	if p == nil {
		return errors.New("the function is empty: get one from Session.Function")
	}
	return p.err
}

func (p *predictor[T]) run(batch graph.Tensors) (*graph.Function[T], error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	f, err := p.sizes.For(batch)
	if errors.Is(err, graph.ErrStateShape) && !p.hasRun { // states that hold nothing may take a new shape
		p.begin(int(p.store.Stream))
		f, err = p.sizes.For(batch)
	}
	if err != nil {
		return nil, err
	}
	_ = p.store.Restore(graph.Snapshot[T]{Runs: uint64(p.runs)}) // with no variables it cannot fail
	if err := f.RunOn(batch); err != nil {
		return nil, err
	}
	p.runs++
	p.hasRun = true
	return f, nil
}

// Reset makes the function's states zero, as for a new sequence. The next batch may then give them another shape.
func (p *predictor[T]) Reset() {
	if p.check() == nil {
		p.store.ClearStates()
		p.hasRun = false
	}
}
