package graphfile

import (
	"fmt"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// Declaration stands in for the source of a function of an open file. So a saved function is checked, compiled and
// run by the same code as any other. The builder's parameters must be the file's tensors.
func (f *File) Declaration(function *Function, precision tensor.Dtype) Declaration {
	return func(b *graph.Builder) map[string]*gorgonia.Node {
		r := replay{Builder: b, precision: precision}
		lengths := r.declareInputs(function)
		if b.Err() != nil {
			return nil
		}
		g := function.graphFor(lengths)
		if g == nil {
			b.Do(nil, function.errorFor(lengths))
			return nil
		}
		var err error
		r.trace, err = (&builder{function: function, graph: g, tables: f.Tables, lengths: lengths, float: translate.TypeOf(precision)}).build()
		if err != nil {
			b.Failf("the saved graph does not hold for %s: %w", function.describe(each(lengths, only)), err)
			return nil
		}
		return r.declareResults()
	}
}

func only(length int) Range { return Range{length, length, 1} }

func (f *Function) describe(ranges []Range) string {
	var parts []string
	for symbol, r := range ranges {
		parts = append(parts, fmt.Sprint(f.Symbols[symbol], " ", r))
	}
	return strings.Join(parts, " and ")
}

func (f *Function) errorFor(lengths []int) error {
	saved := each(f.Graphs, func(g *Graph) string { return f.describe(g.Ranges) })
	return fmt.Errorf("the file has no graph for %s: it has those for %s", f.describe(each(lengths, only)), strings.Join(saved, "; "))
}

// replay declares a trace in a builder.
type replay struct {
	*graph.Builder
	precision tensor.Dtype
	trace     *trace
	leaves    gorgonia.Nodes // by slot
}

// declareInputs returns the lengths that the builder's batch gives the symbols.
func (r *replay) declareInputs(f *Function) []int {
	lengths := map[string]int{}
	for _, input := range f.Inputs {
		declare := r.Floats
		if input.Type == Ints {
			declare = r.Ints
		}
		n := declare(input.Name, strings.Join(input.Shape, ", "))
		if r.Err() != nil {
			return nil
		}
		for axis, word := range input.Shape {
			lengths[word] = n.Shape()[axis]
		}
		r.leaves = append(r.leaves, n)
	}
	return each(f.Symbols, func(symbol string) int { return lengths[symbol] })
}

func (r *replay) declareResults() map[string]*gorgonia.Node {
	for _, n := range r.trace.graph.Nodes {
		if n.Op == ir.Variable {
			r.leaves = append(r.leaves, r.declareLeaf(n))
		}
	}
	outputs := map[string]*gorgonia.Node{}
	for i, output := range r.trace.outputs {
		outputs[output.Name] = r.declare(r.trace.graph.Outputs[i])
	}
	for _, u := range r.trace.updates {
		r.Update(r.leaves[u.state.Slot], r.declare(u.next))
	}
	return outputs
}

// declareLeaf returns nil for integers, which become a literal.
func (r *replay) declareLeaf(n *ir.Node) *gorgonia.Node {
	switch l := r.trace.leaves[n.Slot]; {
	case l.weight != "":
		return r.Param(l.weight, nil, n.Shape...)
	case l.state != "":
		return r.State(l.state, n.Shape...)
	case l.constant.Ints != nil:
		return nil
	case len(n.Shape) == 0:
		return r.Const(l.constant.Floats[0])
	default:
		return r.Table(l.constant.Floats, n.Shape...)
	}
}

// declare returns one gorgonia node that stands for all that result needs. The IR shares what two results have in common.
func (r *replay) declare(result *ir.Node) *gorgonia.Node {
	live := r.trace.graph.Live(result)
	operands := gorgonia.Nodes{r.Const(0)} // a node needs one
	operandOf := map[*ir.Node]int{}
	for _, n := range r.trace.graph.Nodes {
		if live[n.ID] && (n.Op == ir.Input || n.Op == ir.Variable) && r.leaves[n.Slot] != nil {
			operandOf[n] = len(operands)
			operands = append(operands, r.leaves[n.Slot])
		}
	}
	splice := func(g *ir.Graph, args []*ir.Node) *ir.Node {
		copies := make([]*ir.Node, len(live))
		for _, n := range r.trace.graph.Nodes {
			switch {
			case !live[n.ID]:
			case operandOf[n] > 0:
				copies[n.ID] = args[operandOf[n]]
			case n.Op == ir.Variable:
				copies[n.ID] = g.Convert(g.Literal(r.trace.elements(n), n.Shape...), n.Type)
			default:
				moved := *n
				moved.Args = each(n.Args, func(arg *ir.Node) *ir.Node { return copies[arg.ID] })
				copies[n.ID] = g.Add(moved)
			}
		}
		return copies[result.ID]
	}
	return r.Try(func() *gorgonia.Node { return r.Do(translate.Define("saved", r.precision, splice, operands...)) })
}

// HasState reports whether the function remembers something from one run to the next.
func (f *Function) HasState() bool {
	for _, g := range f.Graphs {
		if len(g.Updates) > 0 {
			return true
		}
	}
	return false
}

// NextPiece returns how many of so many rows to run at once, if the rows are apart.
func (f *Function) NextPiece(rows int) int {
	piece := largestPiece
	for piece > 1 && (piece > min(rows, f.LargestPiece) || f.graphFor([]int{piece}) == nil) {
		piece /= 2
	}
	return piece
}
