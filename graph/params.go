package graph

import (
	"fmt"
	"math/rand/v2"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
)

// Init fills the starting values of a parameter, which arrive as zeros in row-major order. It must not
// keep the slice. Package layers has the usual ones.
type Init func(values []float64, shape []int, random *rand.Rand)

// Params is a set of named parameters. It outlives any graph: every [Builder] that is given the
// same Params binds the same tensors, whatever its batch size.
type Params weights.Set

func (p *Params) set() *weights.Set { return (*weights.Set)(p) }

// NewParams returns an empty set. A parameter's starting values depend only on seed and on the
// parameter's name, not on the order of declaration.
func NewParams[T Float](seed uint64) *Params {
	return (*Params)(weights.NewSet(translate.DtypeOf[T](), seed))
}

// Names lists the parameters in the order in which they were added.
func (p *Params) Names() []string { return p.set().Names() }

// Tensor returns the parameter's own tensor, or nil if there is none of that name.
func (p *Params) Tensor(name string) *tensor.Dense {
	t, _ := p.set().Value(name).(*tensor.Dense)
	return t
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
	t, err := p.set().Declare(name, nil, shape)
	if err != nil {
		return err
	}
	return translate.Fill(t, values)
}

// Clone returns a copy that shares no memory with p.
func (p *Params) Clone() *Params { return (*Params)(p.set().RowMajor()) }

// Seal makes it an error to declare a parameter that the set does not hold. It keeps a loaded
// model from being completed with random weights.
func (p *Params) Seal() { p.set().Seal() }

func checkShape(shape ir.Shape) error { return weights.CheckShape(shape) }
