package graph

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// WriteDOT draws the outputs, such as a cost, and all that they are computed from, in Graphviz's
// language. The nodes that [Grad] or gorgonia.Grad added for their gradients lie in a box of their
// own. Numbers that are constant are written into the nodes that use them. It knows any op, and the
// same graph always gives the same text.
func WriteDOT(w io.Writer, outputs ...*gorgonia.Node) (err error) {
	defer translate.Recover(&err)
	if len(outputs) == 0 || slices.Contains(outputs, nil) {
		return errors.New("there is no node to draw, or one is nil")
	}
	forward := translate.OperandsFirst(outputs...)
	if err := translate.FindFailure(forward...); err != nil {
		return err
	}
	d := drawing{ids: map[*gorgonia.Node]int{}, gradientOf: map[*gorgonia.Node]gorgonia.Nodes{}}
	roots := slices.Clone(outputs)
	for _, n := range forward {
		if grad := n.Deriv(); grad != nil {
			roots, d.gradientOf[grad] = append(roots, grad), append(d.gradientOf[grad], n)
		}
	}
	backward := translate.OperandsFirst(roots...)[len(forward):]
	inlined := func(n *gorgonia.Node) bool {
		return numberIn(n) != "" && d.gradientOf[n] == nil && !slices.Contains(outputs, n)
	}
	forward, backward = slices.DeleteFunc(forward, inlined), slices.DeleteFunc(backward, inlined)
	all := slices.Concat(forward, backward)
	for i, n := range all {
		d.ids[n] = i + 1
	}

	d.WriteString(`digraph {
	node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, color="#0072b2", fillcolor="#e3f1fa"]
	edge [color="#555555", arrowsize=0.7]
	ranksep=0.3
`)
	for _, n := range forward {
		d.writeNode("\t", n)
	}
	if len(backward) > 0 {
		d.WriteString(`	subgraph cluster_gradient {
		label="gradient"; labeljust=l; fontname="Helvetica"; style="rounded,dashed"; color="#d55e00"; fontcolor="#d55e00"
		node [color="#d55e00", fillcolor="#fdf0e6"]
`)
		for _, n := range backward {
			d.writeNode("\t\t", n)
		}
		d.WriteString("\t}\n")
	}
	for _, n := range all {
		d.writeEdges(n, len(forward))
	}
	_, err = io.WriteString(w, d.String()+"}\n")
	return err
}

type drawing struct {
	strings.Builder
	ids        map[*gorgonia.Node]int
	gradientOf map[*gorgonia.Node]gorgonia.Nodes
}

func (d *drawing) writeNode(indent string, n *gorgonia.Node) {
	label, style := d.name(n), ""
	if n.Op() == nil {
		style = `, style=filled, fillcolor="#eeeeee", color="#777777"`
	} else {
		label += " = " + d.formula(n)
	}
	label = escapeDOT(label)
	if n.Dims() > 0 {
		label += `\n` + translate.ShapeOf(n).String()
	}
	for _, of := range d.gradientOf[n] {
		label += `\n∂/∂ ` + escapeDOT(d.name(of))
		if of.Op() == nil {
			style = `, penwidth=2, fillcolor="#f8cba6"`
		}
	}
	fmt.Fprintf(d, "%sv%d [label=\"%s\"%s]\n", indent, d.ids[n], label, style)
}

// writeEdges dashes those that carry a forward value into the gradient.
func (d *drawing) writeEdges(n *gorgonia.Node, lastForward int) {
	for i, child := range translate.Children(n) {
		style := ""
		switch from := d.ids[child]; {
		case from == 0 || slices.Index(translate.Children(n), child) < i:
			continue
		case from > lastForward:
			style = ` [color="#d55e00"]`
		case d.ids[n] > lastForward:
			style = ` [style=dashed, color="#999999"]`
		}
		fmt.Fprintf(d, "\tv%d -> v%d%s\n", d.ids[child], d.ids[n], style)
	}
}

func (d *drawing) name(n *gorgonia.Node) string {
	const longest = 40
	switch name := []rune(translate.GivenName(n)); {
	case d.ids[n] == 0:
		return numberIn(n)
	case len(name) == 0 || strings.HasPrefix(translate.KindOf(n), "constant"):
		return fmt.Sprint("v", d.ids[n])
	case len(name) > longest:
		return string(name[:longest-1]) + "…"
	}
	return translate.GivenName(n)
}

func (d *drawing) formula(n *gorgonia.Node) string {
	var operands []string
	for _, child := range translate.Children(n) {
		operands = append(operands, d.name(child))
	}
	switch kind := strings.TrimSuffix(translate.NameOf(n), "Op"); {
	case numberIn(n) != "":
		return numberIn(n)
	case kind == "constantTensor":
		return "constant"
	case kind == "matmul" || kind == "matvec":
		for i, field := range []string{"transA", "transB"} {
			if translate.FieldsOf(n).Bool(field) {
				operands[i] += "ᵀ"
			}
		}
		return strings.Join(operands, " × ")
	case len(operands) == 2 && !strings.ContainsFunc(kind, unicode.IsLetter):
		return strings.Join(operands, " "+kind+" ")
	default:
		return fmt.Sprintf("%s(%s)", kind, strings.Join(operands, ", "))
	}
}

// numberIn returns the value of a node that is one fixed number, and otherwise "".
func numberIn(n *gorgonia.Node) string {
	switch translate.KindOf(n) {
	case "constantScalar":
		if values, err := Float64s(n.Value()); err == nil {
			return fmt.Sprintf("%.6g", values[0])
		}
		return fmt.Sprint(n.Value())
	case "sizeOp":
		if shape, axis := translate.Children(n)[0].Shape(), translate.FieldsOf(n).Int("axis"); axis < len(shape) {
			return fmt.Sprint(shape[axis])
		}
	}
	return ""
}

// Graphviz reads both backslash escapes and HTML entities in a quoted label.
var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

func escapeDOT(text string) string {
	return dotEscapes.Replace(strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text))
}
