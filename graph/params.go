package graph

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/tensor"
)

// Init fills the starting values of a parameter, which arrive as zeros in row-major order.
// Package layers has the usual ones.
type Init func(values []float64, shape []int, random *rand.Rand)

// Params is a set of named parameters. It outlives any graph: every [Builder] that is given the
// same Params binds the same tensors, whatever its batch size.
type Params struct {
	dtype tensor.Dtype
	seed  uint64

	mutex   sync.Mutex
	names   []string
	tensors map[string]*tensor.Dense
	sealed  bool
}

// NewParams returns an empty set. A parameter's starting values depend only on seed and on the
// parameter's name, not on the order of declaration.
func NewParams[T Float](seed uint64) *Params {
	return &Params{dtype: translate.DtypeOf[T](), seed: seed, tensors: map[string]*tensor.Dense{}}
}

// Names lists the parameters in the order in which they were added.
func (p *Params) Names() []string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clone(p.names)
}

// Tensor returns the parameter's own tensor, or nil if there is none of that name.
func (p *Params) Tensor(name string) *tensor.Dense {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.tensors[name]
}

// Values returns a copy of the parameter in row-major order, or nil if there is none of that name.
func (p *Params) Values(name string) []float64 {
	t := p.Tensor(name)
	if t == nil {
		return nil
	}
	values, _ := Float64s(t) // our own tensors can always be read
	return values
}

// Set adds a parameter, or overwrites one of the same shape in place.
func (p *Params) Set(name string, values []float64, shape ...int) error {
	if err := checkShape(shape); err != nil {
		return fmt.Errorf("parameter %q: %w", name, err)
	}
	if size := ir.Shape(shape).Size(); len(values) != size {
		return fmt.Errorf("parameter %q of shape %v needs %d values, not %d", name, ir.Shape(shape), size, len(values))
	}
	t, err := p.get(name, nil, shape)
	if err == nil {
		copy(t.Raw, translate.NewDense(p.dtype, values, shape).Raw)
	}
	return err
}

// Clone returns a copy that shares no memory with p.
func (p *Params) Clone() *Params {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	clone := &Params{dtype: p.dtype, seed: p.seed, names: slices.Clone(p.names), tensors: map[string]*tensor.Dense{}, sealed: p.sealed}
	for name, t := range p.tensors {
		clone.tensors[name] = t.Clone().(*tensor.Dense)
	}
	return clone
}

// Seal makes it an error to declare a parameter that the set does not hold. It keeps a loaded
// model from being completed with random weights.
func (p *Params) Seal() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sealed = true
}

func (p *Params) get(name string, init Init, shape ir.Shape) (*tensor.Dense, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if t, ok := p.tensors[name]; ok {
		if has := ir.Shape(t.Shape()); !has.Equal(shape) {
			return nil, fmt.Errorf("parameter %q has shape %v, but is now given shape %v", name, has, shape)
		}
		return t, nil
	}
	if p.sealed {
		return nil, fmt.Errorf("there is no parameter %q among %q", name, p.names)
	}
	if p.tensors == nil {
		return nil, errors.New("the parameters were not made by NewParams")
	}
	values := make([]float64, shape.Size())
	if init != nil {
		stream := fnv.New64a()
		_, _ = stream.Write([]byte(name))
		init(values, shape, rand.New(rand.NewPCG(p.seed, stream.Sum64())))
	}
	p.names, p.tensors[name] = append(p.names, name), translate.NewDense(p.dtype, values, shape)
	return p.tensors[name], nil
}

// maxElements is the most numbers that one declared tensor may hold.
const maxElements = 1<<31 - 1

func checkShape(shape ir.Shape) error {
	if len(shape) == 0 {
		return fmt.Errorf("a shape needs at least one axis; give a single number the shape (1)")
	}
	size := 1
	for _, length := range shape {
		if length < 1 {
			return fmt.Errorf("shape %v has an axis shorter than 1", shape)
		}
		if length > maxElements/size {
			return fmt.Errorf("shape %v is over the limit of %d numbers", shape, maxElements)
		}
		size *= length
	}
	return nil
}
