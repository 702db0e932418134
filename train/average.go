package train

import (
	"fmt"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
)

// Average has the step keep an exponential moving average of the parameters that it trains, as PyTorch's
// AveragedModel does. The next update copies them, and each later one makes it decay·average + (1 − decay)·parameter.
// The decay lies from 0 to 1; 0.999 is usual.
//
// It returns a session with which to predict and save. That has the averages, and shares all other parameters
// and buffers with the step's own session, whose checkpoints include the averages. It has no steps or
// checkpoints of its own, and its parameters cannot be set.
func (s *Step[T]) Average(decay float64) (*Session[T], error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	if !(decay >= 0 && decay <= 1) {
		return nil, fmt.Errorf("the decay of an average is %v, but it must lie from 0 to 1", decay)
	}
	a := &average[T]{step: s, decay: decay, session: newSession[T](s.session.params.Overlay())}
	a.session.Threads, a.session.averageOf = s.session.Threads, s.session
	s.averages = append(s.averages, a)
	return a.session, nil
}

type average[T graph.Float] struct {
	step    *Step[T]
	decay   float64
	session *Session[T]
	names   []string // of the averages; nil before the first update
	blend   *blend[T]
}

func (a *average[T]) update() error {
	share := 1 - a.decay
	if a.names == nil {
		zeros := map[string]*weights.Packed{}
		for _, name := range a.step.learned {
			zeros[name] = weights.New(graph.DtypeOf[T](), a.session.param(name).Shape())
		}
		if err := a.start(zeros); err != nil {
			return err
		}
		share = 1
	}
	if a.blend == nil {
		b := &blend[T]{threads: a.session.Threads}
		for _, name := range a.names {
			p, err := pairUp(a.step.session.params, name, a.session.params, name)
			if err != nil {
				return err
			}
			b.pairs = append(b.pairs, p)
		}
		a.blend = b
	}
	return a.blend.run(share)
}

// start makes these the averages. With none, it starts again at the next update.
func (a *average[T]) start(averages map[string]*weights.Packed) error {
	a.names, a.blend = nil, nil
	a.session.params = a.step.session.params.Overlay()
	clear(a.session.blends)
	for _, f := range a.session.functions { // their plans read the old parameters
		f.begin(int(f.store.Stream))
	}
	for _, name := range slices.Sorted(maps.Keys(averages)) {
		if err := a.session.params.Put(name, averages[name]); err != nil {
			return err
		}
		a.names = append(a.names, name)
	}
	return nil
}
