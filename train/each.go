package train

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/xigua-nn/xigua/internal/ranks"
)

const maxJobs = 1 << 26

// Each calls do for each of so many jobs, such as the trials of a search for settings, and stops at the
// first error. At most threads run at once; 0 means GOMAXPROCS. The checkpoint may be nil.
// A panic in do goes on in the caller's goroutine.
//
// Under the context of a cluster.World the jobs are spread over the ranks. A job must then do its long
// work in a fit or in [Once], with a [Checkpoint.Part] of c that has a name of its own, even if Each was given
// no checkpoint. Every rank still calls do for every job, but finds the work of the others done.
func Each(ctx context.Context, c *Checkpoint, jobs, threads int, do func(ctx context.Context, c *Checkpoint, job int) error) error {
	switch {
	case ctx == nil || do == nil:
		return errors.New("the context or the function is nil")
	case jobs < 0 || jobs > maxJobs || threads < 0:
		return fmt.Errorf("there cannot be %d jobs on %d threads: the jobs go from 0 to %d", jobs, threads, maxJobs)
	case c.isZero():
		return errZeroCheckpoint
	}
	var ledger ranks.Ledger
	if team := ranks.In(ctx); team != nil {
		c = c.orInMemory()
		ledger = c.ledger(team)
	}
	return ranks.Each(ctx, jobs, cmp.Or(threads, runtime.GOMAXPROCS(0)), ledger, func(ctx context.Context, _, job int) error {
		return do(ctx, c, job)
	})
}

// Once returns the result that this part of a checkpoint holds, if it was made with the same details.
// Otherwise it computes the result, and keeps it there as JSON. The checkpoint may be nil.
func Once[R any](c *Checkpoint, compute func() (R, error)) (result R, err error) {
	switch {
	case compute == nil:
		return result, errors.New("the function is nil")
	case c == nil:
		return compute()
	case c.isZero():
		return result, errZeroCheckpoint
	}
	job := fmt.Sprintf("%x", sha256.Sum256([]byte(c.details)))
	record, _ := c.get()
	if text, isKept := strings.CutPrefix(record, job); isKept {
		err = json.Unmarshal([]byte(text), &result)
		return result, err
	}
	if result, err = compute(); err != nil {
		return result, err
	}
	text, err := json.Marshal(result)
	if err != nil {
		return result, err
	}
	c.put(job+string(text), nil)
	return result, c.flushAfter(0, false)
}
