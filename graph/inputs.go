package graph

import (
	"fmt"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Floats declares the input of that name in each batch. Its tensor may have any type, and is converted.
//
// The shape lists the lengths of the axes, each a number or a symbol: "batch, 28, 28, 1". A symbol stands for any
// length, but for the same in all the inputs. The node has the lengths of the batch at hand. A scalar has the shape "".
// Asking again gives the same node.
func (b *Builder) Floats(name, shape string) *gorgonia.Node {
	return b.batchInput(name, shape, b.dtype)
}

// Ints is [Builder.Floats] for integers, such as tokens or class numbers. A tensor of floats is refused.
func (b *Builder) Ints(name, shape string) *gorgonia.Node {
	return b.batchInput(name, shape, tensor.Int)
}

// BatchInput is what [Builder.Floats] or [Builder.Ints] has declared.
type BatchInput struct {
	Name string
	Axes []string // each a length or a symbol
	Node *gorgonia.Node
}

// BatchInputs lists the inputs that Floats and Ints have declared so far, in order.
func (b *Builder) BatchInputs() (inputs []BatchInput) {
	for i, in := range b.feed.inputs {
		inputs = append(inputs, BatchInput{in.name, slices.Clone(in.words), b.feed.nodes[i]})
	}
	return inputs
}

// SetLengths lets Floats and Ints declare inputs without a batch: lengthOf gives the length of each symbol.
func (b *Builder) SetLengths(lengthOf func(symbol string) int) { b.feed.lengthOf = lengthOf }

// feed is where a builder's Floats and Ints get their lengths from, and what they have declared.
type feed struct {
	signature
	nodes    gorgonia.Nodes // by input
	lengths  sizes
	batch    Tensors
	hasBatch bool
	lengthOf func(symbol string) int
}

func (b *Builder) batchInput(name, shape string, dtype tensor.Dtype) *gorgonia.Node {
	return b.Try(func() *gorgonia.Node {
		f := &b.feed
		in, err := f.parse(name, shape, dtype == tensor.Int)
		if err != nil {
			return b.Failf("input %q: %w", name, err)
		}
		if i := slices.IndexFunc(f.inputs, func(other inputSpec) bool { return other.name == name }); i >= 0 {
			if !in.equal(f.inputs[i]) {
				return b.Failf("input %q is declared as %v and then as %v", name, f.inputs[i], in)
			}
			return f.nodes[i]
		}
		lengths, err := f.shapeOf(&in)
		if err != nil {
			return b.Do(nil, err)
		}
		n := b.InputOf(dtype, name, lengths...)
		f.inputs = append(f.inputs, in)
		f.nodes = append(f.nodes, n)
		return n
	})
}

func (f *feed) shapeOf(in *inputSpec) (shape []int, err error) {
	if f.hasBatch {
		if err := f.measureInput(in, f.batch, &f.lengths); err != nil {
			return nil, err
		}
	}
	for i, a := range in.axes {
		switch {
		case a.length > 0:
			shape = append(shape, a.length)
		case f.hasBatch:
			shape = append(shape, f.lengths[a.symbol])
		case f.lengthOf != nil:
			shape = append(shape, f.lengthOf(in.words[i]))
		default:
			return nil, fmt.Errorf("input %q has the symbol %s, but no batch gives its length: declare it in a step or a function of a train.Session", in.name, in.words[i])
		}
	}
	return shape, nil
}

// mostSymbols is how many different symbols the inputs may have.
const mostSymbols = 8

// sizes holds the length that each symbol stands for.
type sizes [mostSymbols]int

// axis is a fixed length, or else a symbol by its number.
type axis struct{ length, symbol int }

// signature is what a declaration asks of a batch, at any size.
type signature struct {
	inputs  []inputSpec
	symbols []string
}

type inputSpec struct {
	name      string
	isInteger bool
	words     []string // by axis
	axes      []axis
}

func (in inputSpec) equal(other inputSpec) bool {
	return in.name == other.name && in.isInteger == other.isInteger && slices.Equal(in.words, other.words)
}

func (in inputSpec) shape() string { return "(" + strings.Join(in.words, ", ") + ")" }

func (in inputSpec) String() string {
	if in.isInteger {
		return in.name + in.shape() + " of integers"
	}
	return in.name + in.shape() + " of floats"
}

// parse reads a shape, and notes its symbols.
func (s *signature) parse(name, shape string, isInteger bool) (inputSpec, error) {
	in := inputSpec{name: name, isInteger: isInteger, words: strings.Fields(strings.ReplaceAll(shape, ",", " "))}
	if name == "" {
		return in, fmt.Errorf("an input of shape %s needs a name", in.shape())
	}
	for _, word := range in.words {
		if length, err := strconv.Atoi(word); err == nil && length > 0 {
			in.axes = append(in.axes, axis{length: length})
			continue
		}
		if !token.IsIdentifier(word) && !token.IsKeyword(word) {
			return in, fmt.Errorf("%q in the shape %q is neither a length from 1 up nor a name such as batch", word, shape)
		}
		if !slices.Contains(s.symbols, word) {
			s.symbols = append(s.symbols, word)
		}
		if len(s.symbols) > mostSymbols {
			return in, fmt.Errorf("the inputs may have at most %d symbols, but they have %q", mostSymbols, s.symbols)
		}
		in.axes = append(in.axes, axis{symbol: slices.Index(s.symbols, word)})
	}
	return in, nil
}

// measure returns the lengths that a batch gives the symbols.
func (s *signature) measure(batch Tensors) (lengths sizes, err error) {
	for i := range s.inputs {
		if err := s.measureInput(&s.inputs[i], batch, &lengths); err != nil {
			return lengths, err
		}
	}
	return lengths, nil
}

func (s *signature) measureInput(in *inputSpec, batch Tensors, lengths *sizes) error {
	t, err := inputOf(batch, in.name, in.isInteger)
	if err != nil {
		return err
	}
	fits := func(a axis, length int) bool { return a.length == 0 || a.length == length }
	if !slices.EqualFunc(in.axes, t.Shape, fits) && (len(in.axes) > 0 || t.Len() > 1) {
		return fmt.Errorf("input %q must have shape %s, but has %v", in.name, in.shape(), ir.Shape(t.Shape))
	}
	for i, a := range in.axes {
		switch {
		case a.length > 0:
		case lengths[a.symbol] == 0:
			lengths[a.symbol] = t.Shape[i]
		case lengths[a.symbol] != t.Shape[i]:
			return fmt.Errorf("input %q of shape %s has %v, but an earlier axis has made %s %d",
				in.name, in.shape(), ir.Shape(t.Shape), s.symbols[a.symbol], lengths[a.symbol])
		}
	}
	return nil
}

// inputOf returns the batch's tensor of that name, if it is sound.
func inputOf(batch Tensors, name string, isInteger bool) (Tensor, error) {
	t, isGiven := batch[name]
	if !isGiven {
		return t, fmt.Errorf("input %q is missing: the batch has %q", name, slices.Sorted(maps.Keys(batch)))
	}
	if err := t.check(); err != nil {
		return t, fmt.Errorf("input %q: %w", name, err)
	}
	if isInteger && t.holdsFloats() {
		return t, fmt.Errorf("input %q must hold integers, but is a %T", name, t.values)
	}
	return t, nil
}
