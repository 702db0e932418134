package train

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/xigua-nn/xigua/internal/modelfile"
)

// Checkpoint is a file that holds the whole state of the fits of one job. A fit that finds its state
// there continues from it, and ends with the same bits as if it had never stopped.
type Checkpoint struct {
	*checkpointFile
	name, details string
}

type checkpointFile struct {
	path  string // empty for one that is only in memory
	every time.Duration

	mutex   sync.Mutex
	content modelfile.File  // a metadata entry for each fit, and its tensors under its name
	unsaved bool            // content is newer than the file
	refused bool            // it is another job's, so it must stay as it is
	isCopy  bool            // of that on rank 0, which alone touches the file
	changed map[string]bool // in a copy: the fits whose state rank 0 has yet to get
	written time.Time
	took    time.Duration
}

const (
	checkpointKey = "xigua.checkpoint"
	fitPrefix     = "fit:"
)

// CheckpointPeriod is the default time between the writes of a checkpoint.
const CheckpointPeriod = 5 * time.Second

// ErrOtherFit is the error of a fit whose checkpoint was made with other data or settings.
var ErrOtherFit = errors.New("the checkpoint was made with other data or settings")

// NewCheckpoint returns an empty checkpoint, which will replace any file at path. It is written
// atomically, when the context of a fit ends and about once in every period, which grows
// if writing would take over a twentieth of the time.
func NewCheckpoint(path string, period time.Duration) *Checkpoint {
	return &Checkpoint{checkpointFile: &checkpointFile{path: path, every: cmp.Or(period, CheckpointPeriod), content: emptyCheckpoint(), written: time.Now()}}
}

func emptyCheckpoint() modelfile.File {
	return modelfile.File{Tensors: map[string]modelfile.Tensor{}, Metadata: map[string]string{checkpointKey: ""}}
}

// OpenCheckpoint is [NewCheckpoint] with the state that the file holds. If there is no file, the
// error is [fs.ErrNotExist].
func OpenCheckpoint(path string, period time.Duration) (*Checkpoint, error) {
	content, err := modelfile.Load(path, modelfile.Read)
	if err != nil {
		return nil, err
	}
	if _, ok := content.Metadata[checkpointKey]; !ok {
		return nil, fmt.Errorf("%s is a model, not a checkpoint", path)
	}
	c := NewCheckpoint(path, period)
	c.content = *content
	return c, nil
}

// Part returns the same file for one of several fits, each of which needs a name of its own. A fit
// checks its numbers and settings against the checkpoint's, but it cannot see into functions: details
// should describe the network, the loss and the schedule. The part of nil is nil.
func (c *Checkpoint) Part(name string, details ...any) *Checkpoint {
	if c == nil {
		return nil
	}
	return &Checkpoint{c.checkpointFile, path.Join(c.name, name), c.details + fmt.Sprintln(details...)}
}

// Remove empties the checkpoint and deletes its file, if there is one. Call it once the model is saved.
func (c *Checkpoint) Remove() error {
	if c == nil {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.content = emptyCheckpoint()
	if c.isCopy {
		return nil
	}
	if err := os.Remove(c.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (c *Checkpoint) key() string { return fitPrefix + c.name }

func (c *Checkpoint) prefix() string { return c.name + "|" }

// get returns what put was last given, or no record.
func (c *Checkpoint) get() (record string, tensors map[string]modelfile.Tensor) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	tensors = map[string]modelfile.Tensor{}
	for name, t := range c.content.Tensors {
		if own, ok := strings.CutPrefix(name, c.prefix()); ok {
			tensors[own] = t
		}
	}
	return c.content.Metadata[c.key()], tensors
}

// put replaces a fit's state.
func (c *Checkpoint) put(record string, tensors map[string]modelfile.Tensor) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.content.Tensors, func(name string, _ modelfile.Tensor) bool { return strings.HasPrefix(name, c.prefix()) })
	for name, t := range tensors {
		c.content.Tensors[c.prefix()+name] = t
	}
	if c.content.Metadata[c.key()], c.unsaved = record, true; c.isCopy {
		c.changed[c.name] = true
	}
}

// flush writes what is new, if that is urgent or due.
func (c *checkpointFile) flush(urgent bool) error { return c.flushAfter(c.every, urgent) }

func (c *checkpointFile) flushAfter(pause time.Duration, urgent bool) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.refused || c.isCopy || c.path == "" || !c.unsaved || !urgent && time.Since(c.written) < max(pause, c.rest()) {
		return nil
	}
	start := time.Now()
	err := modelfile.Save(c.path, &c.content)
	c.written, c.took, c.unsaved = time.Now(), time.Since(start), false
	return err
}

func (c *checkpointFile) refuse() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.refused = true
}

// rest is the least pause that keeps writing to a twentieth of the time.
func (c *checkpointFile) rest() time.Duration { return 20 * c.took }

// isDue reports whether a fit that last put its state at that time should do so again.
func (c *checkpointFile) isDue(last time.Time) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return time.Since(last) >= max(c.every, c.rest())
}
