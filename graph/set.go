package graph

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// wantSet prepares for a gorgonia.Set node: when a run has ended, its input holds the other value.
func (r *runner[T]) wantSet(set *gorgonia.Node) error {
	target, source := translate.Children(set)[0], translate.Children(set)[1]
	if !target.IsVar() || target.Dtype() != source.Dtype() || !target.Shape().Eq(source.Shape()) {
		return fmt.Errorf("gorgonia.Set needs an input and a value of its type and shape, but has %s and %s", translate.Describe(target), translate.Describe(source))
	}
	for _, i := range r.sets {
		if r.results[i].shaped == target {
			return fmt.Errorf("gorgonia.Set sets %s twice", translate.Describe(target))
		}
	}
	r.sets = append(r.sets, len(r.results))
	r.want(source, target, func(gorgonia.Value) error { return nil })
	return nil
}

// applySets comes after all results are read, so that every node sees the inputs as they were.
func (r *runner[T]) applySets() error {
	for _, i := range r.sets {
		target, value := r.results[i].shaped, r.results[i].value
		if target.Value() == nil {
			translate.Bind(target, translate.NewValue(target))
		}
		data, err := translate.DataOf(value, ir.Data[T]{})
		if err == nil {
			err = translate.FillData(target.Value(), data)
		}
		if err != nil {
			return fmt.Errorf("cannot set %s: %w", translate.Describe(target), err)
		}
	}
	return nil
}
