package graph

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// LayerSummary is one named node of a network.
type LayerSummary struct {
	Name    string
	Shape   []int // of one example's output
	Weights int   // the numbers in the parameters that were declared since the layer before
}

// Summary lists the layers of a network in the order of declaration.
type Summary struct {
	Layers  []LayerSummary
	Weights int // in all, without buffers
}

// Summary describes the nodes that were given to [Builder.Name], as those of package layers are.
func (b *Builder) Summary() Summary {
	s := Summary{Layers: append([]LayerSummary{}, b.named...)}
	for _, n := range b.declared {
		s.Weights += n.DataSize()
	}
	return s
}

func (b *Builder) addToSummary(name string, n *gorgonia.Node) {
	shape := translate.ShapeOf(n)
	layer := LayerSummary{Name: name, Shape: shape[min(1, len(shape)):]}
	for _, param := range b.declared[b.summarised:] {
		layer.Weights += param.DataSize()
	}
	b.named, b.summarised = append(b.named, layer), len(b.declared)
}

// String gives a table with a line for each layer.
func (s Summary) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "layer\toutput\tweights")
	for _, layer := range s.Layers {
		fmt.Fprintf(table, "%s\t%v\t%d\n", layer.Name, ir.Shape(layer.Shape), layer.Weights)
	}
	fmt.Fprintf(table, "total\t\t%d", s.Weights)
	_ = table.Flush() // a strings.Builder cannot fail
	return text.String()
}
