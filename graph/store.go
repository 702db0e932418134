package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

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

	threads   int
	stream    translate.Stream // of the functions that update
	samples   atomic.Uint64    // the runs so far of the other functions with random nodes
	variables map[string]*compile.Matrix[T]
	constants constants[T]
	inBlock   []string

	stateNames map[stateKey]string // of the states in a scope
	isTaken    map[string]bool     // by one of those
	owners     map[uint64][]any    // held, so that no later owner gets the address of an earlier one
}

// NewStore returns a store that copies each parameter from params when a function first needs it.
// Its functions use at most so many threads; 0 means GOMAXPROCS.
func NewStore[T Float](params *Params, threads int) *Store[T] {
	return &Store[T]{
		Params: params, threads: threads, variables: map[string]*compile.Matrix[T]{}, constants: constants[T]{},
		stateNames: map[stateKey]string{}, isTaken: map[string]bool{}, owners: map[uint64][]any{},
	}
}

// Compile compiles what b declared into a function from inputs to outputs that also makes b's
// updates. Any other leaf is one of the store's variables, by name.
func (s *Store[T]) Compile(b *Builder, inputs, outputs gorgonia.Nodes) (_ *Function[T], err error) {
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
	if err := setTraining(b.graph, b.mode == Training); err != nil {
		return nil, err
	}
	maps.Copy(s.owners, b.owners)
	f := &Function[T]{outputs: len(outputs), store: s, updates: len(b.updates) > 0}
	stream := &f.stream
	if f.updates {
		stream = &s.stream
	}
	stream.Seed = b.params.set().Seed()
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
	variables := map[int]*compile.Matrix[T]{}
	for slot := len(inputs); slot < len(t.Leaves); slot++ {
		var err error
		if variables[slot], err = s.variable(b, t.Leaves[slot]); err != nil {
			return nil, err
		}
	}
	plan, err := compile.Compile(t.Graph, variables, s.threads)
	if err != nil {
		return nil, err
	}
	f.plan, f.draws = plan, t.Draws()
	return f, nil
}

func (s *Store[T]) variable(b *Builder, leaf translate.Leaf) (*compile.Matrix[T], error) {
	n := leaf.Node
	if n == nil {
		return nil, errors.New("an op keeps statistics of its own, as gorgonia.BatchNorm does, and those could not be saved: use layers.BatchNorm, or run this graph with NewMachine")
	}
	if m := weights.Buffer[T](n.Value()); m != nil { // a model's weights, which prediction only reads
		return m, nil
	}
	if key, isState := b.states[n]; isState {
		name := s.nameOf(key)
		if s.variables[name] == nil {
			s.variables[name] = compile.NewVariable[T](translate.ShapeOf(n))
		}
		return s.variables[name], nil
	}
	isParam := slices.Contains(b.declared, n) || slices.Contains(b.buffers, n)
	switch {
	case isParam && s.variables[n.Name()] != nil:
		return s.variables[n.Name()], nil
	case !isParam && n.IsVar():
		return nil, fmt.Errorf("%s is neither an input nor declared with Param or State, so it could not be trained or saved", translate.Describe(n))
	}
	values, err := translate.ReadLeaf[T](leaf, nil)
	if err != nil {
		return nil, err
	}
	if !isParam {
		return s.constants.matrix(translate.ShapeOf(n), values), nil
	}
	m := compile.NewVariable[T](translate.ShapeOf(n))
	m.Write(values)
	s.variables[n.Name()] = m
	return m, nil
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
	m := s.variables[name]
	if m == nil || m.Size() != len(values) {
		return fmt.Errorf("the store has no variable %q of %d numbers", name, len(values))
	}
	m.Write(values)
	return nil
}

// Get returns a copy of a parameter or a state, or nil if no function uses one of that name.
func (s *Store[T]) Get(name string) []T {
	m := s.variables[name]
	if m == nil {
		return nil
	}
	values := make([]T, m.Size())
	m.Read(values)
	return values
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
	snapshot := Snapshot[T]{map[string][]T{}, s.stream.Run, s.samples.Load()}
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
	for name, m := range s.variables {
		if t := s.Params.Tensor(name); t != nil {
			m.Write(translate.Memory[T](t))
		} else {
			m.Clear()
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
