package compile

import (
	"runtime"
	"sync/atomic"
	"time"

	"github.com/xigua-nn/xigua/internal/kernel"
	"golang.org/x/sys/cpu"
)

// team shares a plan's steps between the calling goroutine and helpers. The caller never waits for
// a helper to turn up: it does whatever nobody else has taken. A helper lives only while work keeps
// coming, so nothing spins or is left behind when the plan is idle.
type team struct {
	steps   []*step
	_       cpu.CacheLinePad
	current atomic.Uint64 // the step under way and its round, in one word for helpers to watch
	_       cpu.CacheLinePad
	seats   []seat // the caller has the first
	pace    pace
}

type seat struct {
	taken atomic.Bool
	help  func() // made once, since a go statement with arguments allocates
}

// indexBits leaves room for 2⁴⁴ rounds: years of the shortest steps that are shared.
const indexBits = 20

// patience is how long a helper waits for the next step before it leaves.
const patience = 200 * time.Microsecond

// busy counts the callers and helpers at work in the whole process, so that together they keep
// to GOMAXPROCS.
var busy atomic.Int64

// newTeam returns nil, which runs all steps on the caller, if no step is shared.
func newTeam(steps []*step) *team {
	steps = withBodies(steps)
	threads := 1
	for i, s := range steps {
		s.index = uint64(i)
		threads = max(threads, s.threads())
	}
	if threads == 1 || len(steps) > 1<<indexBits {
		return nil
	}
	t := &team{steps: steps, seats: make([]seat, threads)}
	for i := range t.seats {
		t.seats[i].help = func() { t.help(i) }
	}
	return t
}

// withBodies lists the steps and those within their loops.
func withBodies(steps []*step) (all []*step) {
	for _, s := range steps {
		all = append(all, s)
		if s.loop != nil {
			all = append(all, withBodies(s.loop.body())...)
		}
	}
	return all
}

func (t *team) run(steps []*step) {
	if t == nil {
		runAlone(steps)
		return
	}
	start := time.Since(epoch)
	busy.Add(1)
	if t.pace.alone {
		runAlone(steps)
	} else {
		t.runShared(steps)
	}
	busy.Add(-1)
	t.pace.record(time.Since(epoch) - start)
}

// epoch lets time.Since stand in for time.Now, which reads two clocks.
var epoch = time.Now()

func runAlone(steps []*step) {
	for _, s := range steps {
		s.runAlone()
		if s.hasFailed() {
			return
		}
	}
}

func (t *team) runShared(steps []*step) {
	for _, s := range steps {
		switch {
		case s.loop != nil:
			repeat(s.loop, t)
		case s.threads() == 1:
			s.runAlone()
		default:
			t.share(s)
		}
		if s.hasFailed() {
			return
		}
	}
}

func (t *team) share(s *step) {
	s.round++
	t.current.Store(s.round<<indexBits | s.index)
	t.recruit(s.threads())
	s.work(0, s.round)
	for spins := 1; !s.isDone(s.round); spins++ {
		relax(spins)
	}
}

func (t *team) recruit(threads int) {
	for i := 1; i < threads; i++ {
		if t.seats[i].taken.Load() {
			continue
		}
		if busy.Load() >= int64(runtime.GOMAXPROCS(0)) {
			return
		}
		busy.Add(1)
		t.seats[i].taken.Store(true)
		go t.seats[i].help()
	}
}

func (t *team) help(seat int) {
	limit := int64(runtime.GOMAXPROCS(0))
	var last uint64
	idleSince := time.Now()
	for spins := 1; ; spins++ {
		current := t.current.Load()
		if s := t.steps[current%(1<<indexBits)]; current != last && seat < s.threads() {
			s.work(seat, current>>indexBits)
			last, spins = current, 0
			if busy.Load() > limit {
				break
			}
			continue
		}
		relax(spins)
		if spins == spinsPerYield {
			idleSince = time.Now()
		} else if spins%spinsPerYield == 0 && time.Since(idleSince) > patience {
			break
		}
	}
	busy.Add(-1)
	t.seats[seat].taken.Store(false)
}

const spinsPerYield = 512

// relax is one turn of a wait. Now and then it lets other goroutines have the thread.
func relax(spins int) {
	if spins%spinsPerYield == 0 {
		runtime.Gosched()
	} else {
		kernel.Pause()
	}
}
