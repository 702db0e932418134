package graph

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/compile"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// runner moves values between a graph's nodes and its plan.
type runner[T Float] struct {
	plan    *compile.Plan[T]
	leaves  gorgonia.Nodes // by slot, like the next two
	sizes   []int
	tables  [][]T
	results []result[T] // by output
	skipped gorgonia.Nodes
}

// result is where one output of the plan goes.
type result[T Float] struct {
	node, shaped *gorgonia.Node
	publish      func(gorgonia.Value) error
	value        gorgonia.Value
	numbers      []T
}

func newRunner[T Float](g *gorgonia.ExprGraph, o options) (*runner[T], error) {
	r := &runner[T]{}
	named := map[*gorgonia.Node]bool{}
	for _, n := range o.outputs {
		named[n] = true
	}
	for _, n := range g.AllNodes() {
		switch kind := kindOf(n); {
		case kind == "constantScalar" || kind == "constantTensor":
		case kind == "readOp":
			r.want(children(n)[0], children(n)[0], readInto(readTarget(n)))
		case kind == "input" && n.Deriv() != nil && (!o.narrow || named[n.Deriv()]):
			// Each input needs a buffer of its own, because solvers zero it and two inputs may
			// share one gradient node.
			r.want(n.Deriv(), n, attachGradient(n))
		case kind != "input" && (!o.narrow || named[n]):
			r.want(n, n, func(v gorgonia.Value) error { bind(n, v); return nil })
		default:
			r.skipped = append(r.skipped, n)
		}
	}
	return r, r.compile(o.threads)
}

// want has each run pass the value of n, in the shape of another node, to publish.
func (r *runner[T]) want(n, shaped *gorgonia.Node, publish func(gorgonia.Value) error) {
	r.results = append(r.results, result[T]{node: n, shaped: shaped, publish: publish})
}

func (r *runner[T]) compile(threads int) (err error) {
	var outputs gorgonia.Nodes
	for _, result := range r.results {
		outputs = append(outputs, result.node)
	}
	im := newImporter(DtypeOf[T]())
	if err := im.output(ir.Input, outputs...); err != nil {
		return err
	}
	r.leaves, r.tables = im.leaves, make([][]T, len(im.leaves))
	for _, n := range r.leaves {
		r.sizes = append(r.sizes, shapeOf(n).Size())
	}
	if r.plan, err = compile.Compile[T](im.Graph, nil, threads); err != nil {
		return err
	}
	for i, result := range r.results {
		if shapeOf(result.node).Size() != shapeOf(result.shaped).Size() {
			return fmt.Errorf("the gradient of %s is %s", describe(result.shaped), describe(result.node))
		}
		r.results[i].value, r.results[i].numbers = newValue[T](result.shaped)
	}
	return nil
}

// readInto copies as gorgonia.Read does: into the value that is there, if there is one.
func readInto(target *gorgonia.Value) func(gorgonia.Value) error {
	return func(v gorgonia.Value) (err error) {
		if *target == nil {
			*target, err = gorgonia.CloneValue(v)
		} else {
			_, err = gorgonia.Copy(*target, v)
		}
		return err
	}
}

func attachGradient(n *gorgonia.Node) func(gorgonia.Value) error {
	return func(v gorgonia.Value) error {
		if attached, _ := n.Grad(); attached != v && n.Value() != nil {
			gorgonia.WithGrad(v)(n)
		}
		return nil
	}
}

func (r *runner[T]) readLeaves() (err error) {
	for slot, n := range r.leaves {
		if r.tables[slot], err = valueOf[T](n, r.sizes[slot]); err != nil {
			return err
		}
	}
	return nil
}

func (r *runner[T]) profile() (Profile, error) { return r.plan.Profile(nil, r.tables...) }

func (r *runner[T]) run() error {
	if err := r.readLeaves(); err != nil {
		return err
	}
	if err := r.plan.Run(nil, r.tables...); err != nil {
		return err
	}
	for i, result := range r.results {
		r.plan.Output(i).Read(result.numbers)
		if err := result.publish(result.value); err != nil {
			return err
		}
	}
	// What another machine left on the other nodes is now out of date.
	for _, n := range r.skipped {
		if n.IsVar() {
			bind(n, n.Value())
		} else {
			bind(n, nil)
		}
	}
	return nil
}
