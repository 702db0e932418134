package ranks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
}

// Each calls work once for each job, in order and on so many seats at once, and stops at the first error.
//
// In a team each job is first done by one rank, alone, and its entries reach the ledger of rank 0 as
// soon as it ends. The other ranks call work for that job once they have those entries too.
func Each(ctx context.Context, jobs, seats int, ledger Ledger, work Work) error {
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

// crew does the jobs that one rank is dealt.
type crew struct {
	orders  mailbox[order]
	reports mailbox[report]
	ledger  Ledger
	work    Work
	done    []bool

	reporting sync.Mutex // or a report could overtake the one that has its entries
}

// errCancelled ends the jobs that are under way when another has failed.
var errCancelled = errors.New("another fit has failed")

func (c *crew) run(ctx context.Context, seats int) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	queue := make(chan order, len(c.done))
	var group errgroup.Group
	for seat := range seats {
		group.Go(func() (err error) {
			for o := range queue {
				err = cmp.Or(err, c.do(ctx, seat, o))
			}
			return err
		})
	}
	for {
		o, arrived, err := c.orders.receive()
		switch {
		case o.End || err != nil:
			if close(queue); o.Failure != "" {
				err = Failure(o.Failure)
			}
			if err != nil {
				cancel(errCancelled)
			}
			return cmp.Or(err, group.Wait())
		case o.Cancel:
			cancel(errCancelled)
		case arrived:
			queue <- o
		}
	}
}

func (c *crew) do(ctx context.Context, seat int, o order) error {
	failure := context.Cause(ctx)
	if failure == nil {
		failure = cmp.Or(c.work(ctx, seat, o.Job), context.Cause(ctx))
	}
	if c.done[o.Job] = true; o.IsKnown {
		return failure
	}
	c.reporting.Lock()
	defer c.reporting.Unlock()
	r := report{Rank: c.orders.link.Rank(), Job: o.Job}
	if r.Rank > 0 {
		var err error
		r.Entries, err = c.ledger.Export(false)
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		r.Failure = failure.Error()
	}
	return c.reports.send(0, r)
}

// dealer, on rank 0, gives the next job to whichever rank has room for it.
type dealer struct {
	orders      mailbox[order]
	reports     mailbox[report]
	ledger      Ledger
	seats, held []int // by rank
	jobs, next  int
}

func (d *dealer) run(ctx context.Context) error {
	var failure error
	for isCancelled := false; failure == nil && d.next < d.jobs || slices.Max(d.held) > 0; {
		if failure == nil {
			failure = cmp.Or(context.Cause(ctx), d.deal(), d.ledger.Keep(false))
		} else if !isCancelled {
			isCancelled, failure = true, cmp.Or(failure, d.tellAll(order{Cancel: true}))
		}
		r, arrived, err := d.reports.receive()
		if err != nil {
			failure = err
			break
		}
		if arrived {
			failure = cmp.Or(failure, d.accept(r))
		}
	}
	end := order{End: true}
	if failure = cmp.Or(failure, d.ledger.Keep(failure != nil)); failure != nil {
		end.Failure = failure.Error()
	}
	return d.tellAll(end)
}

// deal gives out jobs, to the idlest ranks first. While many are left a rank gets some in advance,
// so that it does not wait for rank 0 after each short job.
func (d *dealer) deal() error {
	for ; d.next < d.jobs; d.next++ {
		idlest := 0
		for rank := range d.held {
			if d.held[rank]*d.seats[idlest] < d.held[idlest]*d.seats[rank] {
				idlest = rank
			}
		}
		depth := min(8, 1+(d.jobs-d.next)/(3*len(d.seats)*d.seats[idlest]))
		if d.held[idlest] >= depth*d.seats[idlest] {
			return nil
		}
		if err := d.orders.send(idlest, order{Job: d.next}); err != nil {
			return err
		}
		d.held[idlest]++
	}
	return nil
}

func (d *dealer) accept(r report) (err error) {
	if d.held[r.Rank]--; r.Entries != nil {
		err = d.ledger.Import(r.Entries)
	}
	switch {
	case r.Failure != "":
		return Failure(r.Failure)
	case err != nil || r.Rank == 0:
		return err
	}
	return d.orders.send(0, order{Job: r.Job, IsKnown: true}) // now, so that rank 0 can show the progress
}

func (d *dealer) tellAll(o order) (err error) {
	for rank := range d.held {
		err = cmp.Or(err, d.orders.send(rank, o))
	}
	return err
}
