package train

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/xigua-nn/xigua/internal/modelfile"
)

// Checkpoint is a file that holds the whole state of the fits of one job. A fit that finds its state
// there continues from it, and ends with the same bits as if it had never stopped.
//
// A write that fails does not stop a fit, and is tried again later: see [History] and [Checkpoint.Err].
type Checkpoint struct {
	*checkpointFile
	path          string // as it was given; empty for one that is only in memory
	name, details string
}

type checkpointFile struct {
	every time.Duration
	model string // the file that it is to be as private as, if any

	mutex   sync.Mutex
	file    string // empty until a checkpoint for a model has found a free name
	failure error  // of the last write
	onError func(error)
	content modelfile.File  // a metadata entry for each fit, and its tensors under its name
	unsaved bool            // content is newer than the file
	refused bool            // it is another job's, so it must stay as it is
	isCopy  bool            // of that on rank 0, which alone touches the file
	changed map[string]bool // in a copy: the fits whose state rank 0 has yet to get
	written time.Time
	took    time.Duration
}

const (
	checkpointKey = modelfile.CheckpointKey // its value is the job of [NewCheckpointFor]
	fitPrefix     = "fit:"
)

// CheckpointPeriod is the default time between the writes of a checkpoint.
const CheckpointPeriod = 5 * time.Second

// ErrOtherFit is the error of a fit whose checkpoint was made with other data or settings.
var ErrOtherFit = errors.New("the checkpoint was made with other data or settings")

var errZeroCheckpoint = errors.New("the checkpoint is a zero value: get one from train.NewCheckpoint, or use nil for none")

// NewCheckpoint returns an empty checkpoint, which will replace a checkpoint at path, but no other file. It is
// written atomically, when the context of a fit ends and about once in every period, which grows
// if writing would take over a twentieth of the time.
func NewCheckpoint(path string, period time.Duration) *Checkpoint {
	file := &checkpointFile{file: path, every: cmp.Or(period, CheckpointPeriod), content: emptyCheckpoint(), written: time.Now()}
	return &Checkpoint{checkpointFile: file, path: path}
}

// isZero reports whether c is new(Checkpoint), or a part of that.
func (c *Checkpoint) isZero() bool { return c != nil && (c.checkpointFile == nil || c.every == 0) }

func (c *Checkpoint) isUsable() bool { return c != nil && !c.isZero() }

func emptyCheckpoint() modelfile.File {
	return modelfile.File{Tensors: map[string]modelfile.Tensor{}, Metadata: map[string]string{checkpointKey: ""}}
}

// OpenCheckpoint is [NewCheckpoint] with the state that the file holds. If there is no file, the
// error is [io/fs.ErrNotExist].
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
	file := c.checkpointFile
	if file == nil { // the fit gets the error when it first saves
		file = &checkpointFile{content: emptyCheckpoint()}
	}
	return &Checkpoint{file, c.path, path.Join(c.name, name), c.details + fmt.Sprintln(details...)}
}

// Path returns the name of the file, which one from [NewCheckpointFor] lacks until it is first written.
func (c *Checkpoint) Path() string {
	if !c.isUsable() {
		return ""
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.file
}

// Err returns the error of the last write. While there is one, the file lags behind the fit.
func (c *Checkpoint) Err() error {
	switch {
	case c == nil:
		return nil
	case c.isZero():
		return errZeroCheckpoint
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.failure
}

// OnError has report called, on any goroutine, whenever writing begins to fail.
func (c *Checkpoint) OnError(report func(error)) {
	if c.isUsable() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.onError = report
	}
}

// Remove empties the checkpoint and deletes its file, if there is one. Call it once the model is saved.
func (c *Checkpoint) Remove() error {
	if !c.isUsable() {
		return c.Err()
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	job := c.job()
	c.content = emptyCheckpoint()
	c.content.Metadata[checkpointKey] = job
	if c.isCopy {
		return nil
	}
	file := c.file
	if c.model != "" { // another run may take the name now
		c.file = ""
	}
	return modelfile.Remove(file, modelfile.Checkpoint)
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
	c.content.Metadata[c.key()], c.unsaved = record, true
	if c.isCopy {
		c.changed[c.name] = true
	}
}

// flush writes what is new, if that is urgent or due.
func (c *checkpointFile) flush(urgent bool) error { return c.flushAfter(c.every, urgent) }

func (c *checkpointFile) flushAfter(pause time.Duration, urgent bool) error {
	if c.every == 0 {
		return errZeroCheckpoint
	}
	if report, err := c.writeIfDue(pause, urgent); report != nil {
		report(err) // without the lock, since it may call the checkpoint's methods
	}
	return nil
}

// writeIfDue returns whom to tell, if this write fails and the one before it did not.
func (c *checkpointFile) writeIfDue(pause time.Duration, urgent bool) (report func(error), err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure != nil {
		pause = max(pause, c.every)
	}
	inMemory := c.file == "" && c.model == ""
	isDue := urgent || time.Since(c.written) >= max(pause, c.rest())
	if c.refused || c.isCopy || inMemory || !c.unsaved || !isDue {
		return nil, nil
	}
	start := time.Now()
	err = c.write()
	if err != nil && c.failure == nil {
		report = c.onError
	}
	c.written, c.took = time.Now(), time.Since(start)
	c.failure, c.unsaved = err, err != nil
	return report, err
}

func (c *checkpointFile) write() error {
	if c.file != "" {
		return modelfile.Output{Path: c.file, Like: c.model}.Save(&c.content)
	}
	content, err := c.content.Marshal()
	if err != nil {
		return err
	}
	return c.create(content)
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
