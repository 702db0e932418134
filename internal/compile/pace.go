package compile

import "time"

// pace decides whether a plan runs with helpers, by timing it both ways now and then. Helpers do
// harm when other programs hold the cores, when calls come so seldom that they must be woken each
// time, and when moving the data between caches costs more than the work. The choice cannot change
// the results.
type pace struct {
	alone   bool
	onTrial bool // this window is not run the usual way
	settled bool // a window has passed since the last change, in which caches and threads moved

	spent time.Duration // in this window
	runs  int

	usual      time.Duration // for a run, lately, in the usual way
	untilTrial int           // windows
	interval   int           // windows between two trials
}

const (
	timingWindow = 4 * time.Millisecond // about a time slice of the operating system

	shortestInterval, longestInterval = 8, 1024
)

func (p *pace) record(run time.Duration) {
	p.spent += run
	if p.runs++; p.spent < timingWindow {
		return
	}
	mean := p.spent / time.Duration(p.runs)
	p.spent, p.runs = 0, 0
	switch {
	case !p.settled:
		p.settled = true
		return
	case p.onTrial:
		p.judge(mean)
		return
	case p.interval == 0:
		// Long runs seldom gain from a trial, and pay the most for it.
		p.interval = min(shortestInterval*int(1+mean/time.Millisecond), longestInterval)
		p.usual, p.untilTrial = mean, p.interval
	}
	if mean > 2*p.usual { // something has changed
		p.untilTrial /= 2
	}
	p.usual += (mean - p.usual) / 4
	if p.untilTrial--; p.untilTrial <= 0 {
		p.alone, p.onTrial, p.settled = !p.alone, true, false
	}
}

func (p *pace) judge(trial time.Duration) {
	p.onTrial, p.settled = false, false
	switch {
	case trial < p.usual:
		p.usual, p.interval = trial, shortestInterval
	case p.alone:
		p.alone, p.interval = false, min(4*p.interval, longestInterval)
	default: // cores come free without notice, so helpers get another chance soon
		p.alone, p.interval = true, min(2*p.interval, longestInterval/32)
	}
	p.untilTrial = p.interval
}
