package train

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// Copy sets each parameter and buffer under the prefix to from its twin under from: "target.hidden.weight" from
// "online.hidden.weight". It may come before any step has run, and the two networks then start alike. Once every
// step and function has run, a prefix that matches nothing is an error.
func (s *Session[T]) Copy(from, to string) error { return s.Blend(from, to, 1) }

// Blend is a soft [Session.Copy], or Polyak averaging: to ← to + share·(from − to). The share lies from 0 to 1.
// After the first call it allocates nothing.
func (s *Session[T]) Blend(from, to string, share float64) error {
	if err := s.checkOwn(); err != nil {
		return err
	}
	if !(share >= 0 && share <= 1) {
		return fmt.Errorf("the share to blend in is %v, but it must lie from 0 to 1", share)
	}
	key := [2]string{strings.TrimSuffix(from, "."), strings.TrimSuffix(to, ".")}
	b := s.blends[key]
	if b == nil || b.among != s.params.Len() {
		pairs, err := s.pair(key[0], key[1])
		if err != nil {
			return err
		}
		if len(pairs) == 0 {
			s.earlyCopies = slices.Compact(append(s.earlyCopies, key))
			return nil
		}
		b = &blend[T]{pairs: pairs, threads: s.Threads, among: s.params.Len()}
		s.blends[key] = b
	}
	return b.run(share)
}

// pair finds the twin of each parameter under from, and makes those that have not been declared yet.
func (s *Session[T]) pair(from, to string) (pairs []pair, err error) {
	if from == "" || to == "" || isUnder(from, to) || isUnder(to, from) {
		return nil, fmt.Errorf("cannot copy %q to %q: they must name two networks", from, to)
	}
	if err := s.checkPrefixes(from, to); err != nil {
		return nil, err
	}
	s.params.StartAlike(from, to)
	for _, name := range s.params.Names() {
		rest, isSource := weights.Under(name, from)
		if !isSource {
			continue
		}
		p, err := pairUp(s.params, name, s.params, to+rest)
		if err != nil {
			return nil, fmt.Errorf("cannot copy %q to %q: %w", from, to, err)
		}
		pairs = append(pairs, p)
		s.noteGiven(to + rest)
	}
	return pairs, nil
}

// checkPrefixes fails for a prefix that matches nothing, unless a step or a function may yet declare it.
func (s *Session[T]) checkPrefixes(from, to string) error {
	names := s.params.Names()
	has := func(prefix string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return isUnder(name, prefix) })
	}
	switch {
	case !has(from) && (has(to) || s.isComplete()):
		return fmt.Errorf("cannot copy %q to %q: there is no %[1]q among %[3]q", from, to, names)
	case !has(to) && s.isComplete():
		return fmt.Errorf("cannot copy %q to %q: there is no %[2]q among %[3]q", from, to, names)
	}
	return nil
}

type pair struct{ from, to *weights.Packed }

// pairUp returns two parameters as plans see them. If the second is new, it starts as a copy of the first.
func pairUp(source *weights.Set, from string, target *weights.Set, to string) (pair, error) {
	shape, isNew := []int(source.Value(from).Shape()), target.Value(to) == nil
	first, err := source.Declare(from, nil, shape)
	if err != nil {
		return pair{}, err
	}
	second, err := target.Declare(to, nil, shape)
	if err != nil {
		return pair{}, err
	}
	p := pair{first.(*weights.Packed), second.(*weights.Packed)}
	if isNew {
		p.to.CopyFrom(p.from)
	}
	return p, nil
}

// blend moves parameters towards others, in compiled code.
type blend[T graph.Float] struct {
	pairs   []pair
	threads int
	among   int // how many parameters the session had

	whole, part *graph.Function[T] // for a share of 1, which must be exact, and for the others
	share       [1]T
}

func (l *blend[T]) run(share float64) (err error) {
	f := &l.part
	if share == 1 {
		f = &l.whole
	}
	if *f == nil {
		if *f, err = l.compile(share == 1); err != nil {
			return err
		}
	}
	l.share[0] = T(share)
	return (*f).Run(nil, l.share[:])
}

func (l *blend[T]) compile(isWhole bool) (*graph.Function[T], error) {
	both := pack(graph.NewParams[T](0))
	b := graph.NewBuilder((*graph.Params)(both), graph.Predicting)
	declare := func(name string, p *weights.Packed) *gorgonia.Node {
		b.Do(nil, both.Put(name, p))
		return b.Param(name, nil, p.Shape()...)
	}
	share := b.Input("share")
	for i, p := range l.pairs {
		next, to := declare(fmt.Sprint("from", i), p.from), declare(fmt.Sprint("to", i), p.to)
		if !isWhole {
			next = b.Add(to, b.Mul(share, b.Sub(next, to)))
		}
		b.Update(to, next)
	}
	return graph.NewStore[T]((*graph.Params)(both), l.threads).Compile(b, gorgonia.Nodes{share}, nil)
}
