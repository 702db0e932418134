package train

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
)

// isComplete reports whether the steps and the functions have all declared their parameters, so that any other name is a mistake.
func (s *Session[T]) isComplete() bool {
	return len(s.steps)+len(s.functions) > 0 &&
		s.haveStepsDeclared() &&
		!slices.ContainsFunc(s.functions, func(p *predictor[T]) bool { return !p.isDeclared })
}

func (s *Session[T]) haveStepsDeclared() bool {
	return !slices.ContainsFunc(s.steps, func(step *Step[T]) bool { return !step.isDeclared })
}

// checkFinite finds a parameter that training has spoilt. The update that does so may have had a finite loss.
func (s *Session[T]) checkFinite() error {
	for _, step := range s.steps {
		for _, name := range step.learned {
			for _, values := range s.param(name).Chunks {
				if slices.ContainsFunc(values, notFinite) {
					return divergedWeight(name)
				}
			}
		}
	}
	return nil
}

// Params returns a copy of the parameters and the buffers that there are so far.
func (s *Session[T]) Params() *graph.Params {
	if s.check() != nil {
		return graph.NewParams[T](0)
	}
	return (*graph.Params)(s.params.RowMajor())
}

// SetParams copies params into the session's parameters of the same names. The optimisers keep their states.
// A name may be one that a step or a function has yet to declare; once they have all run, an unknown name is an error.
func (s *Session[T]) SetParams(params *graph.Params) error {
	if err := s.checkOwn(); err != nil {
		return err
	}
	if params == nil {
		return errors.New("the parameters are nil")
	}
	replacements := map[string]*weights.Packed{}
	for _, name := range params.Names() {
		replacements[name] = weights.Pack(params.Tensor(name))
	}
	return s.replaceKnown(replacements)
}

// replaceKnown is replace, but refuses a name that can only be a mistake.
func (s *Session[T]) replaceKnown(replacements map[string]*weights.Packed) error {
	for _, name := range slices.Sorted(maps.Keys(replacements)) {
		if s.param(name) == nil && s.isComplete() {
			return fmt.Errorf("the session has no parameter %q among %q", name, s.params.Names())
		}
	}
	return s.replace(replacements)
}

// param returns a parameter itself, or nil if there is none of that name.
func (s *Session[T]) param(name string) *weights.Packed {
	p, _ := s.params.Value(name).(*weights.Packed)
	return p
}

// replace overwrites parameters in place, where compiled plans see them. It takes the new ones without copying,
// so nothing else may hold those. After an error the session is unchanged.
func (s *Session[T]) replace(replacements map[string]*weights.Packed) error {
	names := slices.Sorted(maps.Keys(replacements))
	for _, name := range names {
		shape := replacements[name].Shape()
		if err := weights.CheckShape([]int(shape)); err != nil {
			return fmt.Errorf("parameter %q: %w", name, err)
		}
		if own := s.param(name); own != nil && !slices.Equal(own.Shape(), shape) {
			return fmt.Errorf("parameter %q has shape %v, but is now given shape %v", name, own.Shape(), shape)
		}
	}
	for _, name := range names {
		if own := s.param(name); own != nil {
			own.CopyFrom(replacements[name])
		} else if err := s.params.Put(name, replacements[name]); err != nil {
			return err
		}
	}
	s.noteGiven(names...)
	return nil
}
