package ranks

import (
	"cmp"
	"context"
	"sync"

	"golang.org/x/sync/errgroup"
)

// crew does the jobs that one rank is dealt.
type crew struct {
	orders  mailbox[order]
	reports mailbox[report]
	ledger  Ledger
	work    Work
	done    []bool

	reporting sync.Mutex // or a report could overtake the one that has its entries
}

func (c *crew) run(ctx context.Context, seats int) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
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
				cancel()
			}
			return cmp.Or(err, group.Wait())
		case o.Cancel:
			cancel()
		case arrived:
			queue <- o
		}
	}
}

func (c *crew) do(ctx context.Context, seat int, o order) error {
	var failure error
	if ctx.Err() == nil {
		failure = c.work(ctx, seat, o.Job)
	}
	failure = cmp.Or(ctx.Err(), failure)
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
