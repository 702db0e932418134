package train

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/graphfile"
	"github.com/xigua-nn/xigua/internal/statedict"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// TorchOptions says how the names in a PyTorch state dict become those of the layers. A prefix is whole parts
// of a name: "layer1" has "layer1.weight", but not "layer10.weight". Tensors that get the same name are tied,
// and must be equal.
type TorchOptions struct {
	// Skip has the prefixes of the tensors to pass over.
	Skip []string

	// Prefixes replaces the longest of its keys that a name has. An empty key adds a prefix, and an empty value drops one.
	Prefixes map[string]string

	// Rename then maps each name, or skips the tensor by returning "".
	Rename func(name string) string

	// Partial lets parameters be missing, which keep their values, and tensors be left over.
	// A tensor of the wrong shape is still an error, unless it is skipped. So is a file that gives no parameter at all.
	Partial bool
}

// TorchReport says what a partial load has left out.
type TorchReport struct {
	Missing []string // the parameters that got no values
	Unused  []string // the tensors that were neither used nor skipped, by their names in the file
}

// ReadTorch gives the model the weights of a PyTorch state dict that was saved as safetensors. Each
// layer takes those of the module that has its name, in the order of axes that it needs. It is an error,
// which leaves the model unchanged, if a tensor is missing, left over, or of another shape.
// The model holds its old weights beside the new ones until all are read.
func (m *Model[T]) ReadTorch(r io.Reader) error {
	_, err := m.ReadTorchWith(r, TorchOptions{})
	return err
}

// ReadTorchWith is [Model.ReadTorch] for a state dict that has other names, or only some of the parameters.
func (m *Model[T]) ReadTorchWith(r io.Reader, options TorchOptions) (TorchReport, error) {
	if err := m.check(); err != nil {
		return TorchReport{}, err
	}
	b := m.network.declare(m.packedParams(), graph.Predicting, 2, m.inputs)
	outputs := gorgonia.Nodes{b.prediction(m.network)}
	return options.read(r, b.Builder, statedict.Network{Outputs: outputs}, m.replace)
}

// ReadTorch is [Model.ReadTorch] for the parameters that the function declares. It need not have run.
func (p *predictor[T]) ReadTorch(r io.Reader) error {
	_, err := p.ReadTorchWith(r, TorchOptions{})
	return err
}

// ReadTorchWith is [Model.ReadTorchWith] for the parameters that the function declares.
func (p *predictor[T]) ReadTorchWith(r io.Reader, options TorchOptions) (TorchReport, error) {
	if err := p.check(); err != nil {
		return TorchReport{}, err
	}
	if err := p.session.checkOwn(); err != nil {
		return TorchReport{}, err
	}
	b, outputs := p.session.outline(p.example, func(b *graph.Builder) gorgonia.Nodes {
		return slices.Collect(maps.Values(p.declare(b)))
	})
	return options.read(r, b, statedict.Network{Outputs: outputs}, p.session.replace)
}

// ReadTorch is [Model.ReadTorch] for the parameters that the loss declares, whether or not the step trains them.
// It need not have run.
func (s *Step[T]) ReadTorch(r io.Reader) error {
	_, err := s.ReadTorchWith(r, TorchOptions{})
	return err
}

// ReadTorchWith is [Model.ReadTorchWith] for the parameters that the loss declares.
func (s *Step[T]) ReadTorchWith(r io.Reader, options TorchOptions) (TorchReport, error) {
	if err := s.check(); err != nil {
		return TorchReport{}, err
	}
	b, outputs := s.session.outline(s.example, func(b *graph.Builder) gorgonia.Nodes {
		return gorgonia.Nodes{withAddedLosses(b, checkLoss(b, "the loss", s.loss(b)))}
	})
	return options.read(r, b, statedict.Network{Outputs: outputs, IsLoss: true}, s.session.replace)
}

// outline declares a graph without giving the session any parameter: at the first lengths that will do.
func (s *Session[T]) outline(example map[string]int, declare func(*graph.Builder) gorgonia.Nodes) (b *graph.Builder, outputs gorgonia.Nodes) {
	for _, lengthOf := range graphfile.LengthsToTry(example) {
		attempt := graph.NewBuilder((*graph.Params)(s.params.Outline()), graph.Predicting)
		attempt.SetLengths(lengthOf)
		attempt.Try(func() *gorgonia.Node {
			outputs = declare(attempt)
			return attempt.Try(func() *gorgonia.Node { return nil }, outputs...)
		})
		if attempt.Err() == nil {
			return attempt, outputs
		}
		b = cmp.Or(b, attempt)
	}
	return b, nil
}

func (o TorchOptions) read(r io.Reader, b *graph.Builder, network statedict.Network, replace func(map[string]*weights.Packed) error) (TorchReport, error) {
	switch {
	case r == nil:
		return TorchReport{}, errors.New("the reader is nil")
	case b.Err() != nil:
		return TorchReport{}, b.Err()
	}
	network.Params = append(b.Params(), b.Buffers()...)
	result, err := statedict.Convert(r, network, statedict.Options{Rename: o.rename, Partial: o.Partial})
	if err != nil {
		return TorchReport{}, err
	}
	return TorchReport{result.Missing, result.Unused}, replace(result.Values)
}

func (o TorchOptions) rename(name string) string {
	for _, prefix := range o.Skip {
		if _, isUnder := weights.Under(name, prefix); isUnder {
			return ""
		}
	}
	name = o.replacePrefix(name)
	if o.Rename != nil {
		return o.Rename(name)
	}
	return name
}

func (o TorchOptions) replacePrefix(name string) string {
	for _, prefix := range slices.Backward(slices.Sorted(maps.Keys(o.Prefixes))) { // so a longer one comes first
		rest, isUnder := weights.Under(name, prefix)
		if prefix == "" {
			rest, isUnder = "."+name, true
		}
		if isUnder {
			return strings.TrimPrefix(strings.TrimSuffix(o.Prefixes[prefix], ".")+rest, ".")
		}
	}
	return name
}
