package graphfile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// draft is a graph that matches some traces, and the ranges for which it is taken to hold.
type draft struct {
	*search
	start   []int
	ranges  []Range
	traces  []*trace // that the graph was fitted to
	checked []*trace // that it gives too. They may lack ops that do nothing at their sizes
	graph   *Graph
	tables  []*Table
}

// draftAround fits a graph to the nearest lengths of each symbol, and to some where all symbols differ from start.
func (s *search) draftAround(box []Range, start []int) (*draft, error) {
	first, err := s.declare(start)
	if err != nil {
		return nil, err
	}
	d := &draft{search: s, start: start, traces: []*trace{first}}
	if err := d.refit(d.traces); err != nil {
		return nil, err
	}
	traces := d.traces
	for symbol := range start {
		r, neighbours, err := d.vary(symbol, box[symbol])
		if err != nil {
			return nil, fmt.Errorf("its graph cannot be saved for any length of %s, since %w", s.Symbols[symbol], err)
		}
		d.ranges = append(d.ranges, r)
		traces = append(traces, neighbours...)
	}
	for _, shift := range []int{0, 1} {
		lengths := make([]int, len(start))
		for symbol, r := range d.ranges {
			lengths[symbol] = max(r.Min, r.Max-shift*(symbol%3)*r.Step)
		}
		if t, err := s.declare(lengths); err == nil && !slices.Contains(traces, t) {
			traces = append(traces, t)
		}
	}
	return d, d.refit(traces)
}

// neighbours is how many lengths beside the first a symbol needs, to show how numbers depend on it.
const neighbours = 3

// vary finds the least step by which a symbol can change, and the traces for the nearest lengths. A symbol that
// cannot be declared at another length keeps the one that it has.
func (d *draft) vary(symbol int, box Range) (_ Range, _ []*trace, err error) {
	length := d.start[symbol]
	for step := box.Step; step <= length; step += box.Step {
		if length%step != 0 {
			continue
		}
		r, traces := d.nearest(symbol, box, step)
		if len(traces) < neighbours {
			continue
		}
		_, _, failure := fit(d.Symbols, slices.Concat(d.traces, traces), d.search.tables, d.tolerance)
		if failure == nil {
			return r, traces, nil
		}
		err = cmp.Or(err, failure)
	}
	if err != nil {
		return Range{}, nil, err
	}
	return Range{length, length, box.Step}, nil, nil
}

// nearest declares the next longer lengths or, where those fail, the shorter ones.
func (d *draft) nearest(symbol int, box Range, step int) (r Range, traces []*trace) {
	r = Range{d.start[symbol], d.start[symbol], step}
	for _, direction := range []int{step, -step} {
		for length := d.start[symbol] + direction; len(traces) < neighbours && length > 1 && box.has(length); length += direction {
			t, err := d.declare(with(d.start, symbol, length))
			if err != nil {
				break
			}
			traces = append(traces, t)
			r.Min, r.Max = min(r.Min, length), max(r.Max, length)
		}
	}
	return r, traces
}

// refit replaces the graph if one fits the traces, and gives each of them again when it is built.
func (d *draft) refit(traces []*trace) error {
	fitted, tables, err := fit(d.Symbols, traces, d.search.tables, d.tolerance)
	if err != nil {
		return err
	}
	next := *d
	next.graph, next.tables, next.traces = fitted, tables, traces
	for _, t := range slices.Concat(traces, d.checked) {
		if err := next.check(t); err != nil {
			return fmt.Errorf("its saved form would differ from it: %w", err)
		}
	}
	*d = next
	return nil
}

func (d *draft) builder(lengths []int) *builder {
	return &builder{function: d.Function, graph: d.graph, tables: d.tables, lengths: lengths, float: ir.Float64}
}

func (d *draft) check(t *trace) error {
	built, err := d.builder(t.lengths).build()
	if err != nil {
		return err
	}
	return checkEqual(built, t, d.tolerance)
}

// isAffordable reports whether the graph's constants stay small at these lengths.
func (d *draft) isAffordable(lengths []int) bool {
	before, after := d.measure(d.start).constants, d.measure(lengths).constants
	isSmall := func(old, grown int) bool { return grown <= max(old, largestConstant) }
	return slices.EqualFunc(before[:len(after)], after, isSmall)
}

// measure goes as far as the graph can be built. Where that fails, another formula may still fit.
func (d *draft) measure(lengths []int) *builder {
	b := d.builder(lengths)
	b.measures = true
	_, _ = b.build()
	return b
}

// admit reports whether the graph holds at some lengths, or can be made to.
func (d *draft) admit(lengths []int) bool {
	if !d.isAffordable(lengths) {
		return false
	}
	t, err := d.declare(lengths)
	switch {
	case err != nil:
		return false
	case slices.Contains(d.traces, t) || slices.Contains(d.checked, t):
		return true
	case d.check(t) != nil:
		return d.refit(append(slices.Clone(d.traces), t)) == nil
	}
	d.checked = append(d.checked, t)
	return true
}

// keep adds the graph to the function.
func (d *draft) keep() {
	d.graph.Ranges = d.ranges
	d.Graphs = append(d.Graphs, d.graph)
	d.search.tables = d.tables
}
