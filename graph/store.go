package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xigua-nn/xigua/internal/backend"
	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// Store holds working copies of parameters, and states, in the layout that the kernels want.
// All the functions that it compiles share them, whatever their batch size, and work on them in
// place. It is for one goroutine at a time, but functions that update nothing may run at once.
//
// Random nodes draw new numbers in each run. Those depend on the seed of Params and on the runs before,
// but a function that updates nothing never changes what the others draw in training.
type Store[T Float] struct {
	// Params is where the parameters come from, and where WriteBack puts them.
	Params *Params

	// Stream tells apart the random numbers of stores whose Params have one seed. Set it before compiling.
	Stream uint64

	compiling sync.Mutex
	cpu       compile.CPU[T]
	arena     *compile.SharedArena[T] // of the functions that update, which run one at a time
	stream    translate.Stream        // of the functions that update
	samples   atomic.Uint64           // the runs so far of the other functions with random nodes
	variables map[string]backend.Buffer[T]
	preset    map[string][]T // the values of states that no function has declared yet
	constants constants[T]
	inBlock   []string

	shapes     map[string]ir.Shape // of the states
	stateNames map[stateKey]string // of the states in a scope
	isTaken    map[string]bool     // by one of those
	owners     map[uint64][]any    // held, so that no later owner gets the address of an earlier one
}

// NewStore returns a store that copies each parameter from params when a function first needs it.
// Its functions use at most so many threads; 0 means GOMAXPROCS.
func NewStore[T Float](params *Params, threads int) *Store[T] {
	return &Store[T]{
		Params: params, cpu: compile.CPU[T]{Threads: threads}, variables: map[string]backend.Buffer[T]{}, constants: constants[T]{},
		arena: &compile.SharedArena[T]{}, preset: map[string][]T{},
		shapes: map[string]ir.Shape{}, stateNames: map[stateKey]string{}, isTaken: map[string]bool{}, owners: map[uint64][]any{},
	}
}

// Compile compiles what b declared into a function from inputs to outputs that also makes b's
// updates. Any other leaf is one of the store's variables, by name.
func (s *Store[T]) Compile(b *Builder, inputs, outputs gorgonia.Nodes) (*Function[T], error) {
	return s.compile(b, inputs, outputs, nil)
}

// ShareScratch makes later functions use the scratch memory of another store's. They must then never run at once.
func (s *Store[T]) ShareScratch(other *Store[T]) { s.arena = other.arena }

// compile takes the arena for a function that updates nothing, or nil to give it its own.
func (s *Store[T]) compile(b *Builder, inputs, outputs gorgonia.Nodes, arena *compile.SharedArena[T]) (_ *Function[T], err error) {
	s.compiling.Lock()
	defer s.compiling.Unlock()
	defer translate.Recover(&err)
	switch {
	case b == nil:
		return nil, errors.New("the builder is nil")
	case b.Err() != nil:
		return nil, b.Err()
	case b.params != s.Params || b.dtype != DtypeOf[T]():
		return nil, fmt.Errorf("the builder and the store must have the same parameters, in %v", DtypeOf[T]())
	case slices.Contains(inputs, nil) || slices.Contains(outputs, nil):
		return nil, errors.New("an input or an output is nil")
	}
	if err := translate.SetTraining(b.graph.AllNodes(), b.mode == Training); err != nil {
		return nil, err
	}
	maps.Copy(s.owners, b.owners)
	f := &Function[T]{
		store: s, inputs: portsOf[T](inputs), outputs: portsOf[T](outputs), tables: make([]ir.Data[T], len(inputs)), updates: len(b.updates) > 0,
		takesIntegers: slices.ContainsFunc(inputs, func(n *gorgonia.Node) bool { return translate.TypeOf(n.Dtype()).IsInteger() }),
	}
	stream := &f.stream
	if f.updates {
		stream, arena = &s.stream, s.arena
	}
	stream.Seed = b.params.set().Seed() + s.Stream<<32
	t := translate.New(ir.Variable, stream)
	for _, n := range inputs {
		t.Leaf(ir.Input, n)
	}
	if err := t.Output(outputs...); err != nil {
		return nil, err
	}
	for _, u := range b.updates {
		if err := t.Translate(u.variable, u.next); err != nil {
			return nil, err
		}
		t.Assign(t.Of(u.variable).Slot, t.Of(u.next))
	}
	variables := map[int]backend.Buffer[T]{}
	for slot := len(inputs); slot < len(t.Leaves); slot++ {
		var err error
		if variables[slot], err = s.variable(b, t.Leaves[slot]); err != nil {
			return nil, err
		}
	}
	plan, err := compile.CPU[T]{Threads: s.cpu.Threads, Arena: arena}.Compile(t.Graph, variables)
	if err != nil {
		return nil, err
	}
	f.plan, f.draws = plan, t.Draws()
	for i := range outputs {
		f.results = append(f.results, plan.Output(i))
	}
	return f, nil
}

func (s *Store[T]) variable(b *Builder, leaf translate.Leaf) (backend.Buffer[T], error) {
	n := leaf.Node
	if n == nil {
		return nil, errors.New("an op keeps statistics of its own, as gorgonia.BatchNorm does, and those could not be saved: use layers.BatchNorm, or run this graph with NewMachine")
	}
	if m := weights.Buffer[T](n.Value()); m != nil { // the weights of a model or a session, which need no working copy
		return m, nil
	}
	if key, isState := b.states[n]; isState {
		return s.state(key, n)
	}
	isParam := slices.Contains(b.declared, n) || slices.Contains(b.buffers, n)
	switch {
	case isParam && s.variables[n.Name()] != nil:
		return s.variables[n.Name()], nil
	case !isParam && n.IsVar():
		return nil, fmt.Errorf("%s is neither an input nor declared with Param or State, so it could not be trained or saved", translate.Describe(n))
	}
	data, err := translate.ReadLeaf(leaf, ir.Data[T]{})
	if err != nil {
		return nil, err
	}
	if !isParam && data.Ints == nil {
		return s.constants.matrix(translate.ShapeOf(n), data.Floats), nil
	}
	m := s.newBuffer(n)
	backend.Write(m, data)
	if isParam {
		s.variables[n.Name()] = m
	}
	return m, nil
}

// ErrStateShape is the error of a state that is declared with two shapes, as for two sizes of batch.
var ErrStateShape = errors.New("a state keeps its shape")

func (s *Store[T]) state(key stateKey, n *gorgonia.Node) (backend.Buffer[T], error) {
	name, shape := s.nameOf(key), translate.ShapeOf(n)
	if values, isPreset := s.preset[name]; isPreset && len(values) != shape.Size() {
		return nil, fmt.Errorf("state %q was saved with %d numbers, but is now declared with shape %v", key.name, len(values), shape)
	}
	if s.variables[name] == nil {
		s.variables[name], s.shapes[name] = s.newBuffer(n), shape
	}
	if had, isKnown := s.shapes[name]; isKnown && !had.Equal(shape) {
		return nil, fmt.Errorf("%w: %q has shape %v, but is now declared with shape %v", ErrStateShape, key.name, had, shape)
	}
	if values, isPreset := s.preset[name]; isPreset {
		s.variables[name].Write(values)
		delete(s.preset, name)
	}
	return s.variables[name], nil
}

// find returns the memory of a parameter or a state, or nil.
func (s *Store[T]) find(name string) backend.Buffer[T] {
	if m := s.variables[name]; m != nil || s.Params == nil {
		return m
	}
	if m := weights.Buffer[T](s.Params.set().Value(name)); m != nil {
		return m
	}
	return nil
}

func (s *Store[T]) newBuffer(n *gorgonia.Node) backend.Buffer[T] {
	return s.cpu.NewBuffer(translate.TypeOf(n.Dtype()), translate.ShapeOf(n))
}

// nameOf returns the name under which the store keeps a state. That is the state's own name for the first
// scope that uses it, and has a number for each further one.
func (s *Store[T]) nameOf(key stateKey) string {
	if key.scope == 0 {
		return key.name
	}
	for scopes := 1; s.stateNames[key] == ""; scopes++ {
		name := key.name
		if scopes > 1 {
			name = fmt.Sprint(key.name, "#", scopes)
		}
		if !s.isTaken[name] {
			s.stateNames[key], s.isTaken[name] = name, true
		}
	}
	return s.stateNames[key]
}

// Block lays some states side by side, before any function uses them, and returns their memory. It
// starts with the first state's first row, and has padding. They are no part of a snapshot.
func (s *Store[T]) Block(states gorgonia.Nodes) []T {
	var shapes []ir.Shape
	for _, n := range states {
		shapes, s.inBlock = append(shapes, translate.ShapeOf(n)), append(s.inBlock, n.Name())
	}
	variables, block := compile.NewBlock[T](shapes)
	for i, n := range states {
		s.variables[n.Name()] = variables[i]
	}
	return block
}

// Seek makes the next run that trains draw its dropout masks as it would after so many such runs,
// for so many rows of a batch that has others before them.
func (s *Store[T]) Seek(runs, rowsBefore, rows int) {
	s.stream.Run, s.stream.RowsBefore, s.stream.Rows = uint64(runs), rowsBefore, rows
}

// Set overwrites the working copy of a parameter or a state.
func (s *Store[T]) Set(name string, values ...T) error {
	m := s.find(name)
	if m == nil || m.Size() != len(values) {
		return fmt.Errorf("the store has no variable %q of %d numbers", name, len(values))
	}
	m.(*compile.Matrix[T]).Write(values) // through the interface, a schedule's rate would be allocated in each epoch
	return nil
}

// Get returns a copy of a parameter or a state, or nil if no function uses one of that name.
func (s *Store[T]) Get(name string) []T {
	m := s.find(name)
	if m == nil {
		return nil
	}
	values := make([]T, m.Size())
	m.Read(values)
	return values
}

// Preset is [Store.Set] for states that may not have been declared yet. It keeps the values of those, without
// copying, until they are.
func (s *Store[T]) Preset(states map[string][]T) error {
	for name, values := range states {
		if s.variables[name] == nil {
			s.preset[name] = values
		} else if err := s.Set(name, values...); err != nil {
			return err
		}
	}
	return nil
}

// ClearStates makes every state zero.
func (s *Store[T]) ClearStates() {
	clear(s.preset)
	for name, m := range s.variables {
		if s.Params.Tensor(name) == nil {
			m.Clear()
		}
	}
}

// Snapshot is all that a [Store] needs to carry on from where it was.
type Snapshot[T Float] struct {
	Variables map[string][]T // the parameters and the states

	// These place the random ops in their streams.
	Runs    uint64 // of the functions that update
	Samples uint64 // the runs of the others, if they have random ops
}

// Snapshot returns a copy of the store's content.
func (s *Store[T]) Snapshot() Snapshot[T] {
	snapshot := Snapshot[T]{maps.Clone(s.preset), s.stream.Run, s.samples.Load()}
	for name := range s.variables {
		if !slices.Contains(s.inBlock, name) {
			snapshot.Variables[name] = s.Get(name)
		}
	}
	return snapshot
}

// Restore undoes [Store.Snapshot], in a store that has compiled the same functions in the same order.
func (s *Store[T]) Restore(snapshot Snapshot[T]) error {
	for name, values := range snapshot.Variables {
		if err := s.Set(name, values...); err != nil {
			return err
		}
	}
	s.stream.Run = snapshot.Runs
	s.samples.Store(snapshot.Samples)
	return nil
}

// Reset starts afresh: the parameters are copied from Params again, the states become zero, and the
// random ops start over.
func (s *Store[T]) Reset() {
	s.stream.Run = 0
	s.samples.Store(0)
	s.ClearStates()
	for name, m := range s.variables {
		if t := s.Params.Tensor(name); t != nil {
			m.Write(translate.Memory[T](t))
		}
	}
}

// WriteBack copies the working copies of the parameters into the store's [Params].
func (s *Store[T]) WriteBack() {
	for name, m := range s.variables {
		if t := s.Params.Tensor(name); t != nil {
			m.Read(translate.Memory[T](t))
		}
	}
}
