package train

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// Each calls do for each of so many jobs, such as the trials of a search for settings, and stops at the
// first error. At most threads run at once; 0 means GOMAXPROCS. The checkpoint may be nil.
//
// Under the context of a cluster.World the jobs are spread over the ranks. A job must then do its long
// work in a fit or in [Once], with a part of the checkpoint that it is given. Every rank still calls do
// for every job, but finds the work of the others done.
func Each(ctx context.Context, c *Checkpoint, jobs, threads int, do func(ctx context.Context, c *Checkpoint, job int) error) error {
	if jobs < 0 || threads < 0 {
		return fmt.Errorf("there cannot be %d jobs on %d threads", jobs, threads)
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
	if c == nil {
		return compute()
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

func (c *Checkpoint) orInMemory() *Checkpoint {
	if c == nil {
		return NewCheckpoint("", 0)
	}
	return c
}

// ledger is a checkpoint as the ranks pass it around.
type ledger struct{ *checkpointFile }

func (c *checkpointFile) ledger(team *ranks.Team) ledger {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if team.Rank() > 0 && !c.isCopy { // only what rank 0 has counts
		c.isCopy, c.changed, c.content = true, map[string]bool{}, emptyCheckpoint()
	}
	return ledger{c}
}

// entry is the state of one fit.
type entry struct {
	Name, Record string
	Tensors      map[string]modelfile.Tensor
}

func (l ledger) Export(all bool) ([]byte, error) {
	l.mutex.Lock()
	names := slices.Collect(maps.Keys(l.changed))
	clear(l.changed)
	if all {
		for key := range l.content.Metadata {
			if name, isFit := strings.CutPrefix(key, fitPrefix); isFit {
				names = append(names, name)
			}
		}
	}
	l.mutex.Unlock()
	entries := make([]entry, len(names))
	for i, name := range names {
		record, tensors := (&Checkpoint{checkpointFile: l.checkpointFile, name: name}).get()
		entries[i] = entry{name, record, tensors}
	}
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(entries)
	return encoded.Bytes(), err
}

func (l ledger) Import(encoded []byte) error {
	var entries []entry
	err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&entries)
	for _, e := range entries {
		(&Checkpoint{checkpointFile: l.checkpointFile, name: e.Name}).put(e.Record, e.Tensors)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	clear(l.changed) // rank 0 has them
	return err
}

func (l ledger) Keep(urgent bool) error { return l.flushAfter(0, urgent) }
