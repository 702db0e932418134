package compile

import (
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

// step is the code of a phase: parts that may run in any order, on any thread.
type step struct {
	failure *error   // if set, the run ends after this step when there is one
	loop    repeater // if set, the step is that loop, and has no parts
	parts   []part
	shares  []interval // the parts that are meant for each thread
	index   uint64     // in its team
	_       cpu.CacheLinePad
	round   uint64 // how many times the step has been shared; only the caller of a plan reads it
	_       cpu.CacheLinePad
	done    atomic.Uint64 // parts, in all rounds
	_       cpu.CacheLinePad
}

// repeater is a loop, whatever its precision.
type repeater interface {
	begin() (count int)
	seek(i int)
	body() []*step
	end()
}

// repeat runs a loop, whose steps a team may share.
func repeat(l repeater, t *team) {
	for i := range l.begin() {
		l.seek(i)
		if t == nil {
			runAlone(l.body())
		} else {
			t.runShared(l.body())
		}
	}
	l.end()
}

type part struct {
	calls   []func()
	claimed atomic.Uint64 // the last round in which a thread took it
	_       cpu.CacheLinePad
}

// newStep takes, for each thread, the calls of each of its parts.
func newStep(shares [][][]func()) *step {
	s := &step{}
	for _, parts := range shares {
		s.shares = append(s.shares, interval{len(s.parts), len(s.parts) + len(parts)})
		for _, calls := range parts {
			s.parts = append(s.parts, part{calls: calls})
		}
	}
	return s
}

func (s *step) hasFailed() bool { return s.failure != nil && *s.failure != nil }

func (s *step) threads() int { return len(s.shares) }

func (p *part) run() {
	for _, call := range p.calls {
		call()
	}
}

func (s *step) runAlone() {
	if s.loop != nil {
		repeat(s.loop, nil)
	}
	for i := range s.parts {
		s.parts[i].run()
	}
}

// work does the parts that are meant for a thread, and then any that are left, from the other end.
func (s *step) work(thread int, round uint64) {
	done := uint64(0)
	try := func(p *part) {
		if p.claimed.Load() < round && p.claimed.CompareAndSwap(round-1, round) {
			p.run()
			done++
		}
	}
	report := func() {
		if done > 0 {
			s.done.Add(done)
		}
		done = 0
	}
	own := s.shares[thread]
	for i := own.from; i < own.to; i++ {
		try(&s.parts[i])
	}
	report()
	for i := len(s.parts) - 1; i >= own.length() && !s.isDone(round); i-- {
		try(&s.parts[(own.from+i)%len(s.parts)])
		report()
	}
}

func (s *step) isDone(round uint64) bool { return s.done.Load() >= round*uint64(len(s.parts)) }
