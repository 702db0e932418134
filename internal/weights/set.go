// Package weights holds named parameters in one of two forms: as row-major tensors, which their owner may
// change, or packed in the back end's buffers, which is how a model holds its weights only once.
package weights

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Set is the type behind graph.Params, and pointers to the two convert into each other.
// Users only ever get a row-major one.
type Set struct {
	dtype     tensor.Dtype
	seed      uint64
	isPacked  bool
	isOutline bool

	mutex  sync.Mutex
	names  []string
	values map[string]gorgonia.Value // each a *Packed if isPacked, and otherwise a *tensor.Dense
	sealed bool

	origins []origin
	base    *Set // see Overlay

	scratch []float64 // of a packed set, for the starting values of one parameter after another
}

// NewSet returns an empty row-major set.
func NewSet(dtype tensor.Dtype, seed uint64) *Set {
	return &Set{dtype: dtype, seed: seed, values: map[string]gorgonia.Value{}}
}

// Dtype is the precision of every parameter.
func (s *Set) Dtype() tensor.Dtype { return s.dtype }

// Seed decides the starting values.
func (s *Set) Seed() uint64 { return s.seed }

// Names lists the parameters in the order in which they were added.
func (s *Set) Names() []string {
	if s.base != nil {
		return s.base.Names()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.names)
}

// Len is the number of parameters.
func (s *Set) Len() int {
	if s.base != nil {
		return s.base.Len()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.names)
}

// Value returns a parameter in the set's form, or nil if there is none of that name.
func (s *Set) Value(name string) gorgonia.Value {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.values[name] == nil && s.base != nil {
		return s.base.Value(name)
	}
	return s.values[name]
}

// Seal makes it an error to add a parameter.
func (s *Set) Seal() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.sealed = true
}

// RowMajor returns a row-major copy that shares no memory with s.
func (s *Set) RowMajor() *Set {
	return s.convert(false, func(v gorgonia.Value) gorgonia.Value {
		if s.isPacked {
			return v.(*Packed).Dense()
		}
		return v.(*tensor.Dense).Clone().(*tensor.Dense)
	})
}

// Packed returns a packed copy. If s is packed too, the two share their buffers.
func (s *Set) Packed() *Set {
	return s.convert(true, func(v gorgonia.Value) gorgonia.Value {
		if s.isPacked {
			return v
		}
		return Pack(v.(*tensor.Dense))
	})
}

func (s *Set) convert(isPacked bool, convertValue func(gorgonia.Value) gorgonia.Value) *Set {
	converted := NewSet(s.dtype, s.seed)
	converted.isPacked = isPacked
	for _, name := range s.Names() {
		converted.put(name, convertValue(s.Value(name)))
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	converted.sealed = s.sealed
	return converted
}

// Put adds a parameter to a packed set, or replaces one of the same shape. It converts the precision.
func (s *Set) Put(name string, p *Packed) error {
	if err := CheckShape(p.shape); err != nil {
		return fmt.Errorf("parameter %q: %w", name, err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.checkFits(name, p.shape); err != nil {
		return err
	}
	s.put(name, p.In(s.dtype))
	return nil
}

// Declare returns a parameter in the set's form. If it is new, init fills it; nil means zeros.
func (s *Set) Declare(name string, init func([]float64, []int, *rand.Rand), shape ir.Shape) (gorgonia.Value, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.values[name] == nil && s.base != nil {
		return s.base.Declare(name, init, shape)
	}
	if err := s.checkFits(name, shape); err != nil {
		return nil, err
	}
	switch v := s.values[name].(type) {
	case nil:
		s.put(name, s.start(name, init, shape))
	case *Packed:
		s.put(name, v.laidOut())
	}
	return s.values[name], nil
}

func (s *Set) checkFits(name string, shape ir.Shape) error {
	v, exists := s.values[name]
	switch {
	case exists && !ir.Shape(v.Shape()).Equal(shape):
		return fmt.Errorf("parameter %q has shape %v, but is now given shape %v", name, ir.Shape(v.Shape()), shape)
	case !exists && s.sealed:
		return fmt.Errorf("there is no parameter %q among %q", name, s.names)
	case s.values == nil:
		return errors.New("the parameters were not made by NewParams")
	}
	return nil
}

func (s *Set) put(name string, v gorgonia.Value) {
	if s.values[name] == nil {
		s.names = append(s.names, name)
	}
	s.values[name] = v
}

// start makes the starting values, which depend only on the seed and the name.
func (s *Set) start(name string, init func([]float64, []int, *rand.Rand), shape ir.Shape) gorgonia.Value {
	fill := func(zeros []float64) {
		stream := fnv.New64a()
		_, _ = stream.Write([]byte(s.originOf(name)))
		init(zeros, shape, rand.New(rand.NewPCG(s.seed, stream.Sum64())))
	}
	switch {
	case s.isOutline:
		return s.outlineOf(shape)
	case init == nil && s.isPacked:
		return New(s.dtype, shape)
	case init == nil:
		return tensor.New(tensor.Of(s.dtype), tensor.WithShape(shape...))
	case s.isPacked:
		s.scratch = slices.Grow(s.scratch[:0], shape.Size())[:shape.Size()]
		clear(s.scratch)
		fill(s.scratch)
		p := New(s.dtype, shape)
		p.WriteAt(s.scratch, 0)
		return p
	}
	values := make([]float64, shape.Size())
	fill(values)
	return translate.NewDense(s.dtype, values, shape)
}

// CheckShape fails unless a tensor of that shape may be declared.
func CheckShape(shape ir.Shape) error {
	if len(shape) == 0 {
		return fmt.Errorf("a shape needs at least one axis; give a single number the shape (1)")
	}
	return ir.CheckSize(shape)
}
