package ranks

import (
	"cmp"
	"context"
	"slices"
)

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
			failure = cmp.Or(ctx.Err(), d.deal(), d.ledger.Keep(false))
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
		d.ledger.Note(Failure(r.Failure))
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
