package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/xigua-nn/xigua/internal/modelfile"
)

// NewCheckpointFor returns an empty checkpoint for a run that will save a model at the given path. It replaces
// no file: it takes the first free name of MODEL.checkpoint, MODEL.2.checkpoint and so on. If there is a file
// at the model's path, the checkpoint gets its owner and permissions. job is any text by which
// [OpenCheckpointFor] can tell this run from others.
func NewCheckpointFor(model, job string, period time.Duration) *Checkpoint {
	c := NewCheckpoint("", period)
	c.path, c.model = checkpointName(model, 1), model
	c.content.Metadata[checkpointKey] = job
	return c
}

// OpenCheckpointFor opens, of the model's checkpoints for that job, the one that has come furthest. An
// empty job, here or in a checkpoint, stands for any. If there is none, the error is [fs.ErrNotExist].
func OpenCheckpointFor(model, job string, period time.Duration) (*Checkpoint, error) {
	paths, failure := checkpointsOf(model)
	var best *Checkpoint
	for _, path := range paths {
		c, err := OpenCheckpoint(path, period)
		switch {
		case errors.Is(err, fs.ErrNotExist): // its run has just ended
		case err != nil:
			failure = cmp.Or(failure, err)
		case job != "" && c.job() != "" && c.job() != job:
		case best == nil || c.isBetterThan(best, job):
			best = c
		}
	}
	if best == nil {
		return nil, cmp.Or(failure, fmt.Errorf("no checkpoint for %s: %w", model, fs.ErrNotExist))
	}
	best.model = model
	return best, nil
}

func (c *Checkpoint) isBetterThan(other *Checkpoint, job string) bool {
	if isOwn := c.job() == job; isOwn != (other.job() == job) {
		return isOwn
	}
	return c.steps() > other.steps()
}

func checkpointName(model string, number int) string {
	if number == 1 {
		return model + ".checkpoint"
	}
	return fmt.Sprint(model, ".", number, ".checkpoint")
}

// checkpointsOf lists the files that have a checkpointName, between whose numbers there may be gaps.
func checkpointsOf(model string) (paths []string, err error) {
	folder, name := filepath.Split(model)
	entries, err := os.ReadDir(cmp.Or(folder, "."))
	for _, entry := range entries {
		digits := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), name+"."), ".checkpoint")
		number, _ := strconv.Atoi(digits)
		if entry.Name() == checkpointName(name, max(number, 1)) && !entry.IsDir() {
			paths = append(paths, folder+entry.Name())
		}
	}
	return paths, err
}

// create makes the first write, under a name that no other run has or can get.
func (c *checkpointFile) create(content []byte) error {
	for number := 1; ; number++ {
		name := checkpointName(c.model, number)
		err := modelfile.Output{Path: name, Like: c.model}.Create(content)
		if err == nil {
			c.file = name
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

func (c *checkpointFile) job() string { return c.content.Metadata[checkpointKey] }

// steps adds up the steps of all fits.
func (c *checkpointFile) steps() (steps int) {
	for key, record := range c.content.Metadata {
		var state savedFit
		if strings.HasPrefix(key, fitPrefix) && json.Unmarshal([]byte(record), &state) == nil {
			steps += state.Steps
		}
	}
	return steps
}
