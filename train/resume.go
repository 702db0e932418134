package train

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/modelfile"
)

// savedFit is the part of a fit's state that is no tensor.
type savedFit struct {
	Job     string   `json:"job"` // see fit.fingerprint
	Kept    int      `json:"kept"`
	Reason  Reason   `json:"reason,omitempty"` // set once the fit has ended
	Steps   int      `json:"steps"`
	Draws   uint64   `json:"draws"`             // the place in the random stream
	Samples uint64   `json:"samples,omitempty"` // and in that of validation
	Before  position `json:"before,omitzero"`   // the model's earlier fits
	Row     int      `json:"row"`               // how many examples of the current epoch are done
	Current Epoch    `json:"current"`

	JoinsBelow int `json:"joins_below,omitempty"` // so that a fit ends with the batches that it began with

	Session *savedSession `json:"session,omitempty"`
	Place   streamPlace   `json:"place,omitzero"` // in the batches of an iterator
}

// The tensors of a saved fit.
const (
	historyName = "history" // a row for each epoch
	keptPrefix  = "kept/"
	statePrefix = "state/" // the current weights, and what the optimiser remembers; only the latter once the fit has ended

	epochFields = 5
)

// saveIfDue is called between steps, while the fit has no reason to stop.
func (l *loop[T]) saveIfDue(interrupted bool) error {
	if l.checkpoint == nil || l.ranks.Rank() > 0 || !interrupted && !l.checkpoint.isDue(l.saved) {
		return nil
	}
	if l.progress.Step == 0 { // other fits may have something to save
		return l.checkpoint.flush(interrupted)
	}
	return l.saveNow(interrupted)
}

func (l *loop[T]) saveNow(urgent bool) error {
	if l.checkpoint == nil {
		return nil
	}
	var history []float64
	for _, e := range l.Epochs {
		history = append(history, e.Rate, e.Loss, e.ValidationLoss, e.ErrorRate, e.LargestUpdate)
	}
	tensors := map[string]modelfile.Tensor{historyName: modelfile.NewTensor([]int{len(l.Epochs), epochFields}, history)}
	state := savedFit{Job: l.job, Kept: l.Kept, Reason: l.Reason, Steps: l.progress.Step, Row: l.examples, Current: l.current}
	if err := l.stepper.save(&state, tensors); err != nil {
		return err
	}
	defer func() { l.saved = time.Now() }()
	return l.checkpoint.saveFit(state, tensors, urgent)
}

func (c *Checkpoint) saveFit(state savedFit, tensors map[string]modelfile.Tensor, urgent bool) error {
	record, err := json.Marshal(state)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDiverged, err) // JSON has every finite number
	}
	c.put(string(record), tensors)
	return c.flush(urgent)
}

// resume takes up the state that the checkpoint has for this fit, if any.
func (l *loop[T]) resume() error {
	if l.checkpoint == nil {
		return nil
	}
	l.saved = time.Now()
	if l.ranks != nil {
		if err := l.ranks.ShareLedger(l.checkpoint.ledger(l.ranks)); err != nil {
			return err
		}
	}
	record, tensors := l.checkpoint.get()
	if record == "" {
		return nil
	}
	if err := l.takeUp(record, tensors); err != nil {
		l.checkpoint.refuse()
		return fmt.Errorf("cannot resume from %s: %w", l.checkpoint.path, err)
	}
	if l.Reason != "" {
		l.report()
	}
	return nil
}

func (l *loop[T]) takeUp(record string, tensors map[string]modelfile.Tensor) error {
	var state savedFit
	if err := json.Unmarshal([]byte(record), &state); err != nil {
		return err
	}
	for e := tensors[historyName].Float64; len(e) >= epochFields; e = e[epochFields:] {
		l.Epochs = append(l.Epochs, Epoch{Rate: e[0], Loss: e[1], ValidationLoss: e[2], ErrorRate: e[3], LargestUpdate: e[4]})
	}
	if state.Kept < 0 || state.Kept > len(l.Epochs) || state.Row < 0 {
		return ErrOtherFit
	}
	if err := l.stepper.restore(state, tensors); err != nil {
		return err
	}
	l.Kept, l.Reason, l.progress.Step, l.examples, l.current = state.Kept, state.Reason, state.Steps, state.Row, state.Current
	return nil
}

// resumeStart is [loop.resume] for one start of a fit on a table.
func (f *fit[T]) resumeStart(start int) (err error) {
	f.checkpoint = f.settings.Checkpoint.Part(fmt.Sprint("start", start+1))
	if f.checkpoint == nil && f.team == nil {
		return nil
	}
	if f.job, err = f.fingerprint(f.checkpoint, f.y.Cols, f.y.Row); err != nil {
		return err
	}
	if err := f.team.Agree("their settings, networks or starting weights", f.job, f.before, len(f.initialState), f.checkpoint == nil); err != nil {
		return err
	}
	return f.resume()
}

func (f *fit[T]) save(state *savedFit, tensors map[string]modelfile.Tensor) error {
	for _, name := range f.store.Params.Names() {
		t := f.store.Params.Tensor(name)
		tensors[keptPrefix+name] = modelfile.NewTensor(t.Shape(), slices.Clone(t.Data().([]T)))
	}
	state.Before, state.JoinsBelow = f.before, f.joinsBelow
	variables := f.finalState
	if f.Reason == "" {
		snapshot := f.store.Snapshot()
		state.Draws, state.Samples, variables = snapshot.Runs, snapshot.Samples, snapshot.Variables
	}
	putVariables(tensors, statePrefix, variables)
	return nil
}

func putVariables[T graph.Float](tensors map[string]modelfile.Tensor, prefix string, variables map[string][]T) {
	for name, values := range variables {
		tensors[prefix+name] = modelfile.NewTensor([]int{len(values)}, values)
	}
}

// variablesUnder undoes [putVariables].
func variablesUnder[T graph.Float](tensors map[string]modelfile.Tensor, prefix string) map[string][]T {
	variables := map[string][]T{}
	for name, t := range tensors {
		if variable, ok := strings.CutPrefix(name, prefix); ok {
			variables[variable] = modelfile.Values[T](t)
		}
	}
	return variables
}

func (f *fit[T]) restore(state savedFit, tensors map[string]modelfile.Tensor) error {
	f.joinLastBatchBelow(min(state.JoinsBelow, f.batch))
	if state.Reason == "" {
		if _, err := f.stepFor(f.batch); err != nil { // which declares the variables
			return err
		}
	}
	return f.restoreTable(state, tensors)
}

// restoreTable is the part of [fit.restore] that has nothing to do with batches.
func (f *fit[T]) restoreTable(state savedFit, tensors map[string]modelfile.Tensor) error {
	if err := f.checkJob(state.Job); err != nil {
		return err
	}
	if state.Row >= len(f.rows) {
		return ErrOtherFit
	}
	f.before = state.Before
	for name, t := range tensors {
		if param, ok := strings.CutPrefix(name, keptPrefix); ok {
			if err := f.store.Params.Set(param, modelfile.Values[float64](t), t.Shape...); err != nil {
				return err
			}
		}
	}
	variables := variablesUnder[T](tensors, statePrefix)
	if state.Reason != "" {
		f.finalState = variables
		return nil
	}
	return f.store.Restore(graph.Snapshot[T]{Variables: variables, Runs: state.Draws, Samples: state.Samples})
}
