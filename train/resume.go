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
	Row     int      `json:"row"`               // how many rows of the current epoch are done
	Current Epoch    `json:"current"`

	JoinsBelow int `json:"joins_below,omitempty"` // so that a fit ends with the batches that it began with
}

// The tensors of a saved fit.
const (
	historyName = "history" // a row for each epoch
	keptPrefix  = "kept/"
	statePrefix = "state/" // the current weights, and what the optimiser remembers; only the latter once the fit has ended

	epochFields = 5
)

// saveIfDue is called between steps, while the fit has no reason to stop.
func (f *fit[T]) saveIfDue(interrupted bool) error {
	if f.checkpoint == nil || f.team.Rank() > 0 || !interrupted && !f.checkpoint.isDue(f.saved) {
		return nil
	}
	if f.progress.Step == 0 { // other fits may have something to save
		return f.checkpoint.flush(interrupted)
	}
	return f.save(interrupted)
}

func (f *fit[T]) save(urgent bool) error {
	if f.checkpoint == nil {
		return nil
	}
	var history []float64
	for _, e := range f.Epochs {
		history = append(history, e.Rate, e.Loss, e.ValidationLoss, e.ErrorRate, e.LargestUpdate)
	}
	tensors := map[string]modelfile.Tensor{historyName: modelfile.NewTensor([]int{len(f.Epochs), epochFields}, history)}
	for _, name := range f.store.Params.Names() {
		t := f.store.Params.Tensor(name)
		tensors[keptPrefix+name] = modelfile.NewTensor(t.Shape(), slices.Clone(t.Data().([]T)))
	}
	state := savedFit{Job: f.job, Kept: f.Kept, Reason: f.Reason, Steps: f.progress.Step, Row: f.row, Current: f.current, Before: f.before, JoinsBelow: f.joinsBelow}
	variables := f.finalState
	if f.Reason == "" {
		snapshot := f.store.Snapshot()
		state.Draws, state.Samples, variables = snapshot.Runs, snapshot.Samples, snapshot.Variables
	}
	for name, values := range variables {
		tensors[statePrefix+name] = modelfile.NewTensor([]int{len(values)}, values)
	}
	record, err := json.Marshal(state)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrDiverged, err) // JSON has every finite number
	}
	defer func() { f.saved = time.Now() }()
	f.checkpoint.put(string(record), tensors)
	return f.checkpoint.flush(urgent)
}

// resume takes up the state that the checkpoint has for this start of the fit, if any.
func (f *fit[T]) resume(start int) (err error) {
	if f.checkpoint = f.settings.Checkpoint.Part(fmt.Sprint("start", start+1)); f.checkpoint == nil && f.team == nil {
		return nil
	}
	if f.job, err = f.fingerprint(f.checkpoint, f.y.Cols, f.y.Row); err != nil {
		return err
	}
	if err := f.team.Agree("their settings, networks or starting weights", f.job, f.before, len(f.initialState), f.checkpoint == nil); err != nil || f.checkpoint == nil {
		return err
	}
	if f.saved = time.Now(); f.team != nil {
		if err := f.team.ShareLedger(f.checkpoint.ledger(f.team)); err != nil {
			return err
		}
	}
	record, tensors := f.checkpoint.get()
	if record == "" {
		return nil
	}
	if err := f.restore(record, tensors); err != nil {
		f.checkpoint.refuse()
		return fmt.Errorf("cannot resume from %s: %w", f.checkpoint.path, err)
	}
	return nil
}

func (f *fit[T]) restore(record string, tensors map[string]modelfile.Tensor) error {
	var state savedFit
	if err := json.Unmarshal([]byte(record), &state); err != nil {
		return err
	}
	for e := tensors[historyName].Float64; len(e) >= epochFields; e = e[epochFields:] {
		f.Epochs = append(f.Epochs, Epoch{Rate: e[0], Loss: e[1], ValidationLoss: e[2], ErrorRate: e[3], LargestUpdate: e[4]})
	}
	if err := f.checkJob(state.Job); err != nil {
		return err
	}
	if state.Kept < 0 || state.Kept > len(f.Epochs) || state.Row < 0 || state.Row >= len(f.rows) {
		return ErrOtherFit
	}
	f.Kept, f.Reason, f.progress.Step, f.row, f.current = state.Kept, state.Reason, state.Steps, state.Row, state.Current
	f.before = state.Before
	if f.fullBatch == nil {
		f.joinLastBatchBelow(min(state.JoinsBelow, f.batch))
	}
	snapshot := graph.Snapshot[T]{Runs: state.Draws, Samples: state.Samples, Variables: map[string][]T{}}
	for name, t := range tensors {
		if variable, ok := strings.CutPrefix(name, statePrefix); ok {
			snapshot.Variables[variable] = modelfile.Values[T](t)
		} else if param, ok := strings.CutPrefix(name, keptPrefix); ok {
			if err := f.store.Params.Set(param, modelfile.Values[float64](t), t.Shape...); err != nil {
				return err
			}
		}
	}
	if f.Reason != "" {
		f.finalState = snapshot.Variables
		f.report()
		return nil
	}
	if f.pool == nil {
		if _, err := f.stepFor(f.batch); err != nil { // which declares the variables, as a pool has done
			return err
		}
	}
	return f.store.Restore(snapshot)
}
