package ranks

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/xigua-nn/xigua/internal/panics"
)

// Work does one job. No two calls that overlap have the same seat.
type Work func(ctx context.Context, seat, job int) error

// Ledger is where jobs leave their outcomes. A job that finds its outcome there has nothing left to do.
type Ledger interface {
	// Export returns every entry, or only those that this rank has made since the last call.
	Export(all bool) ([]byte, error)
	Import(entries []byte) error
	// Keep saves the entries, if that is urgent or costs little.
	Keep(urgent bool) error
	// Note is told of a failure on any rank, before the other jobs are cancelled.
	Note(failure error)
}

// Each calls work once for each job, in order and on so many seats at once, and stops at the first error.
// A panic in work goes on in the caller's goroutine.
//
// In a team each job is first done by one rank, alone, and its entries reach the ledger of rank 0 as
// soon as it ends. The other ranks call work for that job once they have those entries too.
func Each(ctx context.Context, jobs, seats int, ledger Ledger, work Work) error {
	var relay panics.Relay
	defer relay.Resume()
	unguarded := work
	work = func(ctx context.Context, seat, job int) error {
		return relay.Guard(func() error { return unguarded(ctx, seat, job) })
	}

	t, done := In(ctx), make([]bool, jobs)
	if t != nil {
		ctx = With(ctx, nil)
		if err := t.spread(ctx, seats, ledger, work, done); err != nil {
			return err
		}
	}
	group, running := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for seat := range min(seats, jobs) {
		group.Go(func() (err error) {
			// Job 0 is always begun, so that even an interrupted search has a result.
			for job := int(taken.Add(1) - 1); err == nil && job < jobs; job = int(taken.Add(1) - 1) {
				if job > 0 && running.Err() != nil {
					return context.Cause(running)
				}
				if !done[job] {
					err = work(running, seat, job)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// order is a message from rank 0.
type order struct {
	Job     int
	IsKnown bool // another rank has done the job, so no report is wanted
	Cancel  bool
	End     bool
	Failure string // with End
}

// report is a rank's answer to a job.
type report struct {
	Rank, Job int
	Entries   []byte
	Failure   string
}

// spread has each job done on some rank, and gives every rank the whole ledger.
func (t *Team) spread(ctx context.Context, seats int, ledger Ledger, work Work, done []bool) error {
	allSeats, err := t.Counts(seats)
	if err = cmp.Or(err, t.Agree("the number of fits", len(done)), t.ShareLedger(ledger)); err != nil {
		return err
	}
	room := len(done) + 2 // for every job, and to cancel and to end
	orders, reports := mailbox[order]{t.link, 1, make(chan order, room)}, mailbox[report]{t.link, 2, make(chan report, room)}
	dealt := make(chan error, 1)
	if t.Rank() == 0 {
		d := &dealer{orders: orders, reports: reports, ledger: ledger, seats: allSeats, jobs: len(done), held: make([]int, len(allSeats))}
		go func() { dealt <- d.run(ctx) }()
	} else {
		dealt <- nil
	}
	c := &crew{orders: orders, reports: reports, ledger: ledger, work: work, done: done}
	err = c.run(ctx, seats)
	if err = cmp.Or(err, <-dealt); err != nil {
		return err
	}
	return t.ShareLedger(ledger)
}

// ShareLedger gives every rank the entries of rank 0.
func (t *Team) ShareLedger(ledger Ledger) (err error) {
	var entries []byte
	if t.Rank() == 0 {
		entries, err = ledger.Export(true)
	}
	entries, sendErr := t.Broadcast(entries)
	if err = cmp.Or(err, sendErr); err != nil || t.Rank() == 0 {
		return err
	}
	return ledger.Import(entries)
}
