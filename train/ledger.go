package train

import (
	"bytes"
	"encoding/gob"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/ranks"
)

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

func (l ledger) Note(failure error) {
	if errors.Is(failure, ErrOtherFit) {
		l.refuse()
	}
}
