package train

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/weights"
)

// sessionPart is the name of a session's entry in a checkpoint.
const sessionPart = "session"

// savedSession is the part of a session's state that is no tensor. Steps and functions count in the order of their making.
type savedSession struct {
	Seed      uint64      `json:"seed"`
	Steps     []savedStep `json:"steps"`
	Functions []int       `json:"functions"` // their places in their random streams
}

type savedStep struct {
	Setup   string   `json:"setup"`
	Learned []string `json:"learned"` // nil if it has not run
	Rate    float64  `json:"rate"`
	Count   int      `json:"count"`
	Runs    int      `json:"runs"`
}

// setup is what a step must have in common with a saved one.
func (s *Step[T]) setup() string {
	setup := identify(s.optimizer)
	if len(s.prefixes) > 0 {
		setup += fmt.Sprintf(" for %q", s.prefixes)
	}
	for _, a := range s.averages {
		setup += fmt.Sprint(", averaged with decay ", a.decay)
	}
	return setup
}

func stepPrefix(step int) string { return fmt.Sprint("step", step+1, "/", statePrefix) }

func averagePrefix(step, average int) string {
	return fmt.Sprint("step", step+1, "/average", average+1, "/")
}

// SaveCheckpoint writes all that training needs in order to go on: the parameters, the place in the random streams,
// and each step's optimiser state, rate, count and averages. The write is atomic, and replaces only a checkpoint.
// If a trained parameter is no longer finite, the error is [ErrDiverged] and the file stays as it was.
func (s *Session[T]) SaveCheckpoint(path string) error {
	if err := s.checkOwn(); err != nil {
		return err
	}
	if path == "" {
		return errors.New("the checkpoint's path is empty")
	}
	c, tensors := NewCheckpoint(path, 0).Part(sessionPart), map[string]modelfile.Tensor{}
	state, err := s.saveState(tensors)
	if err != nil {
		return err
	}
	err = c.saveFit(savedFit{Session: state}, tensors, true)
	return cmp.Or(err, c.Err())
}

// LoadCheckpoint undoes [Session.SaveCheckpoint], so that later runs give the same bits on the same CPU tier.
// It also opens the checkpoint of a [Step.Fit]. If there is no file, the error is [io/fs.ErrNotExist].
//
// The session must have the same seed, and the same steps and averages, made in the same order; otherwise the error
// is [ErrOtherFit]. They need not have run: a step that then trains other parameters gives that error when it does.
func (s *Session[T]) LoadCheckpoint(path string) error {
	if err := s.checkOwn(); err != nil {
		return err
	}
	c, err := OpenCheckpoint(path, 0)
	if err != nil {
		return err
	}
	parts := c.sessionParts()
	if len(parts) != 1 {
		return fmt.Errorf("%s is not the checkpoint of one session: it has %d", path, len(parts))
	}
	record, tensors := c.Part(parts[0]).get()
	var state savedFit
	if err := json.Unmarshal([]byte(record), &state); err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	if err := s.restoreState(state.Session, tensors); err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	return nil
}

// sessionParts lists the entries of sessions, which a fit may have put under any [Checkpoint.Part].
func (c *Checkpoint) sessionParts() (names []string) {
	for key := range c.content.Metadata {
		name, isFit := strings.CutPrefix(key, fitPrefix)
		if isFit && strings.HasSuffix("/"+name, "/"+sessionPart) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Session[T]) saveState(tensors map[string]modelfile.Tensor) (*savedSession, error) {
	if err := s.checkFinite(); err != nil {
		return nil, err
	}
	state := &savedSession{Seed: s.params.Seed()}
	s.putParams(tensors, keptPrefix, s.params.Names())
	for i, step := range s.steps {
		state.Steps = append(state.Steps, savedStep{step.setup(), step.learned, step.rate, step.count, step.runs})
		putVariables(tensors, stepPrefix(i), step.store.Snapshot().Variables)
		for k, a := range step.averages {
			a.session.putParams(tensors, averagePrefix(i, k), a.names)
		}
	}
	for _, f := range s.functions {
		state.Functions = append(state.Functions, f.runs)
	}
	return state, nil
}

func (s *Session[T]) putParams(tensors map[string]modelfile.Tensor, prefix string, names []string) {
	for _, name := range names {
		p := s.param(name)
		tensors[prefix+name] = modelfile.NewTensor(p.Shape(), p.Dense().Data().([]T))
	}
}

// paramsUnder undoes [Session.putParams].
func paramsUnder[T graph.Float](tensors map[string]modelfile.Tensor, prefix string) map[string]*weights.Packed {
	params := map[string]*weights.Packed{}
	for name, t := range tensors {
		if param, ok := strings.CutPrefix(name, prefix); ok {
			params[param] = weights.NewBounded(graph.DtypeOf[T](), t.Shape)
			t.CopyTo(params[param].WriteAt)
		}
	}
	return params
}

// checkSaved fails unless the state is that of a session like s.
func (s *Session[T]) checkSaved(state *savedSession, tensors map[string]modelfile.Tensor) error {
	switch {
	case state == nil:
		return ErrOtherFit
	case state.Seed != s.params.Seed():
		return fmt.Errorf("%w: its seed is %d, not %d", ErrOtherFit, state.Seed, s.params.Seed())
	case len(state.Steps) != len(s.steps):
		return fmt.Errorf("%w: it has %d steps, but the session has %d; make them before loading", ErrOtherFit, len(state.Steps), len(s.steps))
	}
	for i, step := range s.steps {
		saved := state.Steps[i]
		if saved.Setup != step.setup() {
			return fmt.Errorf("%w: its step %d has %s, not %s", ErrOtherFit, i+1, saved.Setup, step.setup())
		}
		learned := saved.Learned
		if step.isDeclared {
			learned = step.learned
		}
		if saved.Learned != nil && !slices.Equal(saved.Learned, learned) {
			return otherParams(saved.Learned, learned)
		}
		isMissing := func(name string) bool { return tensors[keptPrefix+name].Shape == nil }
		if k := slices.IndexFunc(learned, isMissing); k >= 0 {
			return fmt.Errorf("%w: it lacks the parameter %q", ErrOtherFit, learned[k])
		}
	}
	return nil
}

func otherParams(saved, declared []string) error {
	return fmt.Errorf("%w: its step trained %q, not %q", ErrOtherFit, saved, declared)
}

func (s *Session[T]) restoreState(state *savedSession, tensors map[string]modelfile.Tensor) error {
	if err := s.checkSaved(state, tensors); err != nil {
		return err
	}
	if err := s.replace(paramsUnder[T](tensors, keptPrefix)); err != nil {
		return err
	}
	for i, step := range s.steps {
		step.store.ClearStates()
		if err := step.store.Preset(variablesUnder[T](tensors, stepPrefix(i))); err != nil {
			return err
		}
		step.setRate(state.Steps[i].Rate)
		step.count, step.runs = state.Steps[i].Count, state.Steps[i].Runs
		if !step.isDeclared {
			step.learned = state.Steps[i].Learned
		}
		for k, a := range step.averages {
			averages := paramsUnder[T](tensors, averagePrefix(i, k))
			for name := range averages {
				if s.param(name) == nil {
					return fmt.Errorf("it has an average of %q, but no such parameter", name)
				}
			}
			if err := a.start(averages); err != nil {
				return err
			}
		}
	}
	for i := range min(len(s.functions), len(state.Functions)) {
		s.functions[i].runs = state.Functions[i]
	}
	return nil
}
