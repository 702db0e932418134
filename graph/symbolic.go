package graph

import (
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/plancache"
	"gorgonia.org/gorgonia"
)

// Symbolic compiles one declaration for each size of batch that it meets, and keeps the last 64 to 256 functions.
// It is what the steps and functions of a train.Session are made of. Those of one store share their scratch
// memory, so they are for one goroutine at a time.
type Symbolic[T Float] struct {
	store   *Store[T]
	mode    Mode
	declare func(b *Builder) gorgonia.Nodes

	signature *signature // nil until a declaration has compiled
	functions plancache.Cache[sizes, Function[T]]
}

// NewSymbolic takes a function that declares its inputs with [Builder.Floats] and [Builder.Ints], and returns the
// outputs. It must declare the same inputs, parameters and states at each size.
func NewSymbolic[T Float](store *Store[T], mode Mode, declare func(b *Builder) gorgonia.Nodes) *Symbolic[T] {
	return &Symbolic[T]{store: store, mode: mode, declare: declare}
}

// For returns the function on which to call [Function.RunOn] with the batch. If it still has that, it allocates nothing.
func (s *Symbolic[T]) For(batch Tensors) (*Function[T], error) {
	if s.signature != nil {
		lengths, err := s.signature.measure(batch)
		if err != nil {
			return nil, err
		}
		if f := s.functions.Get(lengths); f != nil {
			return f, nil
		}
	}
	return s.compile(batch)
}

func (s *Symbolic[T]) compile(batch Tensors) (*Function[T], error) {
	b := NewBuilder(s.store.Params, s.mode)
	b.feed = feed{batch: batch, hasBatch: true}
	var outputs gorgonia.Nodes
	b.Try(func() *gorgonia.Node {
		outputs = s.declare(b)
		return nil
	})
	if b.Err() != nil {
		return nil, b.Err()
	}
	asked := b.feed.signature
	if s.signature != nil && !slices.EqualFunc(asked.inputs, s.signature.inputs, inputSpec.equal) {
		return nil, fmt.Errorf("the inputs must be the same at every size, but they were %v and are now %v", s.signature.inputs, asked.inputs)
	}
	b.params.set().DropScratch() // before the states take their memory
	f, err := s.store.compile(b, b.feed.nodes, outputs, s.store.arena)
	if err != nil {
		return nil, err
	}
	size := 1
	for _, length := range b.feed.lengths[:len(asked.symbols)] {
		size *= length
	}
	s.signature = &asked
	s.functions.Put(b.feed.lengths, f, size)
	return f, nil
}
