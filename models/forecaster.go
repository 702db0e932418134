package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Forecaster is a recurrent network in float32 that predicts each value of a series from a window of
// the rows before it: from their targets, and from their other columns of numbers or of yes and no. For a row
// with no target it also reads the inputs that the row itself has, such as a planned promotion. The last fifth
// of the series takes no part in the fit, and gives Training.HeldOut, which reads no row's own inputs.
//
// Its model reads the target too, so the table given to [Model.Predict] must have that column.
// [Model.Forecast] goes on beyond the end. The fields from Optimizer on are as in [MLP].
type Forecaster struct {
	Kind   Kind  // KindElman, KindGRU or, by default, KindLSTM
	Window int   // default 24, or a quarter of the training rows if that is fewer
	Hidden []int // the units of each recurrent layer; default one of 32

	// Task cannot be Classify, and Goal may have only a Time. That column puts the rows in order; by default
	// the first column of dates does. With neither, the rows are in order as they stand.
	Task data.Task
	Goal Goal
	// IgnoreGaps takes the rows for equal steps although some times are skipped, as weekends may be.
	IgnoreGaps bool

	Optimizer optim.Optimizer
	Schedule  Schedule
	Batch     int
	Epochs    int

	Validation float64 // the latest share of the rows before the last fifth; default 0.15
	Patience   int
	MinUpdate  float64
	Search     optim.Search

	Seed       uint64
	Inputs     data.InputOptions // of which only Use applies
	Checkpoint *train.Checkpoint
	OnProgress func(train.Progress)
}

const minSeries = 20

// FitRows implements [Learner], but only for all the rows: [Compare] cannot take a forecaster.
func (s Forecaster) FitRows(ctx context.Context, inputs *data.Table, target *data.Column, rows []int) (*Model, error) {
	if rows != nil {
		return nil, errors.New("a forecaster needs an unbroken series, so it cannot be cross-validated: compare the held-out scores of whole fits")
	}
	return s.Fit(ctx, inputs, target)
}

// Fit implements [Learner]. The inputs may be nil, or have the target among them.
func (s Forecaster) Fit(ctx context.Context, inputs *data.Table, target *data.Column) (*Model, error) {
	own := descent{
		train.Settings{Optimizer: s.Optimizer, Batch: s.Batch, Epochs: s.Epochs, Search: s.Search, Seed: s.Seed, Checkpoint: s.Checkpoint, OnProgress: s.OnProgress},
		s.Schedule, stopping{validation: s.Validation, minUpdate: s.MinUpdate, patience: s.Patience},
	}
	table, err := seriesTable(inputs, target)
	if err := cmp.Or(err, s.check()); err != nil {
		return nil, err
	}
	if table, err = table.Fetch(ctx, nil); err != nil {
		return nil, err
	}
	d, tested, err := s.draft(ctx, table, own.stop.share(0.15))
	if err != nil {
		return nil, err
	}
	m := d.model
	if err := cmp.Or(checkSize(m, 1), agreeOnTable(ctx, d.examples)); err != nil {
		return nil, err
	}
	if values := float64(d.len()) * float64(m.inputWidth()); values > maxBatchValues {
		return nil, fmt.Errorf("the windows of %d rows have %.0f values, more than the limit of %d", d.len(), values, maxBatchValues)
	}
	history, err := m.readSeries(table, 0)
	if err != nil {
		return nil, err
	}
	history.knowsOwnInputs = true
	x := history.windows(history.known)
	hideSomeOwnInputs(x, m.ownInputs())
	y, targetErr := encodeTargets[float32](d)
	batch := cmp.Or(s.Batch, defaultBatch(len(d.trained)))
	settings, settingsErr := own.complete(d, optim.AdamW{Rate: 0.005, Decay: 0.1}, batch, min(defaultEpochs(len(d.trained), batch), max(100_000/len(d.trained), 10)))
	if err := cmp.Or(targetErr, settingsErr, checkSize(m, min(batch, len(d.trained)))); err != nil {
		return nil, err
	}
	declared := forecasterWithLoss(m, lossAgainstLastValue(y.Values[:len(d.trained)+1]))
	if err := trainNetwork(ctx, d, declared, x, y, settings); err != nil {
		return nil, err
	}
	scores, err := m.scoreSeries(ctx, table, nil)
	if err != nil {
		return nil, err
	}
	t := m.Training
	t.Unlabelled, t.Split, t.HeldOutChoseEpoch = d.unlabelled, ByTime, false
	t.Trained, t.HeldOut, t.trials = scores.metrics(d.trained), new(scores.metrics(tested)), []trial{{m, tested}}
	if err := m.scoreWithOwnInputs(ctx, table, tested); err != nil {
		return nil, err
	}
	return m, m.finish()
}

// scoreWithOwnInputs adds the score for rows whose inputs are known in advance, if that is clearly better.
func (m *Model) scoreWithOwnInputs(ctx context.Context, table *data.Table, tested []int) error {
	if m.ownInputs() == 0 {
		return nil
	}
	s, err := m.scoreSeries(ctx, table, func(s *series) { s.knowsOwnInputs = true })
	if err != nil {
		return err
	}
	if t, known := m.Training, s.metrics(tested); t.HeldOut.isClearlyWorse(known) {
		t.Question = "rows of which nothing is known in advance"
		t.Others = []OtherScore{{Question: "rows whose other columns are all known in advance", Split: ByTime, HeldOut: known}}
	}
	return nil
}

func (s Forecaster) check() error {
	switch {
	case s.Kind != "" && !s.Kind.Forecasts():
		return fmt.Errorf("a forecaster cannot be of kind %q: use %s, %s or %s", s.Kind, KindElman, KindLSTM, KindGRU)
	case cmp.Or(s.Task, data.Auto) != data.Auto && s.Task != data.Regress:
		return fmt.Errorf("a forecaster predicts a quantity, so its task cannot be %q", s.Task)
	case len(s.Goal.AlsoPredict) > 0:
		return errors.New("a forecaster predicts one series: train one for each target")
	}
	if s.Goal.Time, s.Goal.AlsoPredict = "", nil; !reflect.ValueOf(s.Goal).IsZero() {
		return errors.New("a forecaster takes no groups, weights, positive class or threshold")
	}
	return nil
}

// draft has an example for each known value, in order of time. After the first, which nothing comes
// before, they are the trained rows, then the held ones that choose the epoch, and then the tested ones.
func (s Forecaster) draft(ctx context.Context, table *data.Table, validation float64) (d *draft, tested []int, err error) {
	a := Architecture{Kind: cmp.Or(s.Kind, KindLSTM), Hidden: slices.Clone(s.Hidden), IgnoreGaps: s.IgnoreGaps}
	if a.Hidden == nil {
		a.Hidden = []int{32}
	}
	if a.Time, err = timeColumn(table, s.Goal.Time); err != nil {
		return nil, nil, err
	}
	order, err := a.timeOrder(table, data.InputColumn{})
	if err != nil {
		return nil, nil, err
	}
	target := table.Columns()[len(table.Names())-1]
	j := &job{aim: aim{task: data.Regress, use: s.Inputs.Use}, blank: Model{Architecture: a}}
	j.examples = examples{inputs: table, targets: []*data.Column{target}}
	if err := j.chooseTask(ctx, order); err != nil {
		return nil, nil, err
	}
	j.features = j.inputs
	testFrom := j.len() - int(math.Round(float64(j.len())/5))
	heldFrom := testFrom - int(math.Ceil(validation*float64(testFrom)))
	window := cmp.Or(s.Window, min(max(heldFrom/4, 2), 24))
	switch {
	case j.len() < minSeries:
		return nil, nil, fmt.Errorf("the series %q has %d values, but a forecaster needs at least %d", target.Name(), j.len(), minSeries)
	case !(validation >= 0 && validation < 1):
		return nil, nil, fmt.Errorf("the validation share is %v, but it must be at least 0 and below 1", validation)
	case window >= heldFrom || heldFrom < 2:
		return nil, nil, fmt.Errorf("a window of %d rows is too long for the %d of %d values that are left to train on", window, heldFrom, j.len())
	}
	j.blank.Architecture.Window = window
	if d, err = j.draft(ctx, rowRange(1, heldFrom), rowRange(heldFrom, testFrom), data.InputOptions{}); err != nil {
		return nil, nil, err
	}
	keepSeries(d.model)
	return d, rowRange(testFrom, j.len()), nil
}

// keepSeries leaves out of a model's inputs all that is no series, and puts the target on one scale
// as an input and as an output.
func keepSeries(m *Model) {
	for i := range m.Inputs.Columns {
		switch c := &m.Inputs.Columns[i]; {
		case c.Name == m.Target.Name:
			c.Center, c.Scale = m.Target.Center, m.Target.Scale
		case c.Name == m.Architecture.Time:
			c.LeftOut = "it puts the rows in order"
		case c.Bool:
			*c = data.InputColumn{Name: c.Name, Kind: data.Number, Reading: c.Reading, Max: 1, Center: 0.5, Scale: 0.5, Fill: 0.5}
		case c.Kind != data.Number || c.MixedUnits:
			c.LeftOut = "a forecaster reads only numbers in one unit, and yes or no"
		default:
			c.Periods, c.Flag = nil, false
		}
	}
	m.Architecture.ReadsOwnInputs = m.Inputs.Width() > 1
}

// lossAgainstLastValue is the squared error in units of that of repeating the last value. Under a
// strong trend the steps are so small beside the series' spread that the gradient would otherwise vanish.
func lossAgainstLastValue(values []float32) train.Measure {
	var steps float64
	for i, value := range values[1:] {
		steps += math.Pow(float64(value-values[i]), 2) / float64(len(values)-1)
	}
	return func(b *graph.Builder, output, target *gorgonia.Node) *gorgonia.Node {
		return b.Scale(2/cmp.Or(steps, 1), layers.SquaredError(b, output, target))
	}
}
