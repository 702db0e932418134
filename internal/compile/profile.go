package compile

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Profile lists the stages of a plan, in order, with the time that each takes.
type Profile struct {
	Tier       string // the instruction set
	ArenaBytes int    // scratch memory, without the parameters and states
	Stages     []StageProfile
}

// StageProfile describes one sweep over a matrix.
type StageProfile struct {
	Ops        string // the ops that are fused in it
	Rows, Cols int
	Depth      int // terms in each element of a product or a reduction
	Bytes      int // of all the matrices that it reads and writes
	Threads    int
	Time       time.Duration
}

// Profile runs the plan for about a fifth of a second, stage by stage, and then puts the variables
// back as they were. It takes the arguments of [Plan.Run].
func (p *Plan[T]) Profile(rows []int, tables []ir.Data[T]) (Profile, error) {
	if err := p.feed(rows, tables); err != nil {
		return Profile{}, err
	}
	defer p.forget()
	p.clearZeros()
	defer p.mem.snapshot()()
	defer func() { p.failure = nil }()
	profile := Profile{Tier: p.target.tier.Name, ArenaBytes: len(p.mem.arena) * p.target.size}
	var steps []*step
	for _, ph := range p.phases {
		for _, s := range ph.stages {
			alone := mergeSerial([]phase{{stages: []*stage{s}}}, p.target)[0]
			if alone.threads > ph.threads {
				alone.threads, alone.chains = ph.threads, ph.chains
			}
			step, err := p.schedule(alone)
			if err != nil {
				return Profile{}, err
			}
			steps = append(steps, step)
			profile.Stages = append(profile.Stages, describe(s, p.mem, p.target, alone.threads))
		}
	}
	team := newTeam(steps)
	times := make([][]time.Duration, len(steps)+1)
	for start := time.Now(); len(times[0]) < 3 || time.Since(start) < 200*time.Millisecond && len(times[0]) < 10_000; {
		for i := range times { // the last turn runs nothing, to measure the clock itself
			before := time.Now()
			team.runShared(steps[i:min(i+1, len(steps))])
			times[i] = append(times[i], time.Since(before))
		}
	}
	for i := range steps {
		profile.Stages[i].Time = max(0, median(times[i])-median(times[len(steps)]))
	}
	return profile, nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// snapshot returns a function that restores every value.
func (mem *memory[T]) snapshot() (restore func()) {
	saved := map[*Matrix[T]]ir.Data[T]{}
	for _, m := range mem.of {
		if m != nil {
			saved[m] = ir.Data[T]{Floats: slices.Clone(m.data), Ints: slices.Clone(m.ints)}
		}
	}
	return func() {
		for m, values := range saved {
			copy(m.data, values.Floats)
			copy(m.ints, values.Ints)
		}
	}
}

func describe[T Float](s *stage, mem *memory[T], t target, threads int) StageProfile {
	profile := StageProfile{Rows: s.shape.Rows(), Cols: s.shape.Cols(), Threads: threads}
	if s.head != nil && readsRows(s.head) {
		profile.Depth = depthOf(s.head)
	}
	var ops []string
	seen := map[*Matrix[T]]bool{nil: true}
	for _, n := range s.nodes {
		switch {
		case n != s.head:
			ops = append(ops, n.Op.String())
		case n.Op == ir.Call && n.Function().Of != nil:
			ops = append(ops, n.Function().Name)
		default:
			ops = slices.Insert(ops, 0, n.Op.String())
		}
		for _, touched := range append([]*ir.Node{n}, n.Args...) {
			if m := mem.of[touched.ID]; !seen[m] {
				seen[m] = true
				profile.Bytes += m.Size() * t.size
			}
		}
	}
	profile.Ops = strings.Join(ops, " ")
	return profile
}

// String gives a table with one line for each stage.
func (p Profile) String() string {
	var total time.Duration
	for _, s := range p.Stages {
		total += s.Time
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "µs\tshare\trows\tcols\tdepth\tbytes\tthreads\t  fused ops")
	for _, s := range p.Stages {
		fmt.Fprintf(table, "%.2f\t%.0f%%\t%d\t%d\t%d\t%d\t%d\t  %s\n",
			s.Time.Seconds()*1e6, 100*s.Time.Seconds()/total.Seconds(), s.Rows, s.Cols, s.Depth, s.Bytes, s.Threads, s.Ops)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	fmt.Fprintf(&text, "%v in %d stages on %s, with %d bytes of scratch memory", total, len(p.Stages), p.Tier, p.ArenaBytes)
	return text.String()
}
