package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/screen"
)

// TargetOptions adjusts [ChooseTarget]. The zero value works.
type TargetOptions struct {
	Task Task
	// Inputs, if set, has the other columns of the target's rows. They show whether NA is a class, whether CO and
	// Co are two, and whether numbered classes have an order.
	Inputs *Table
	// PreferClasses keeps counts with up to 20 values classes.
	PreferClasses bool
	// AsIs accepts a number that looks like a code for no value, such as −200 among numbers from 0 to 50.
	AsIs bool
}

// ChooseTarget decides what a target means, and returns its encoder. Rows may lack a target: pass the
// column through [TargetEncoder.Reread] to see which do.
func ChooseTarget(ctx context.Context, target *Column, options TargetOptions) (*TargetEncoder, error) {
	switch {
	case target == nil:
		return nil, errors.New("there is no target column")
	case target.rows == 0:
		return nil, errors.New("there are no rows to learn from")
	case options.Inputs != nil && options.Inputs.rows != target.rows:
		return nil, fmt.Errorf("the inputs have %d rows, but the target %q has %d", options.Inputs.rows, target.name, target.rows)
	}
	if err := cmp.Or(options.Task.validate(), target.err, target.checkRead()); err != nil {
		return nil, err
	}
	options.Task = cmp.Or(options.Task, Auto)
	c := &targetChoice{TargetOptions: options, target: target, encoder: &TargetEncoder{Name: target.name, Task: Classify, Reading: target.reading}}
	if c.Inputs != nil {
		c.rows = sampleOf(c.Inputs, allRows(target.rows))
	}
	c.factors = sync.OnceValue(func() []screen.Factor { return screen.Coarse(c.readInputs(ctx, c.rows)) })
	if err := cmp.Or(c.choose(ctx), c.readErr); err != nil {
		return nil, err
	}
	if err := c.encoder.Validate(); err != nil {
		return nil, err
	}
	return c.encoder, nil
}

// targetChoice reads the inputs only if the target's own cells leave a doubt.
type targetChoice struct {
	TargetOptions
	target  *Column
	encoder *TargetEncoder

	rows       []int // a sample
	factors    func() []screen.Factor
	bySpelling map[string][]int // places in rows
	readErr    error
}

func (c *targetChoice) readInputs(ctx context.Context, rows []int) []screen.Feature {
	if c.Inputs == nil {
		return nil
	}
	columns, err := readSample(ctx, c.Inputs, rows, nil)
	c.readErr = cmp.Or(c.readErr, err)
	// The latest rows may lack their label, or spell it otherwise.
	return featuresOf(slices.DeleteFunc(columns, func(c sampledColumn) bool { return c.Kind == Date || c.countsSteps() || timestampOf(c.Values) != "" }))
}

// where returns the places in the sample of the rows that pass a test.
func (c *targetChoice) where(passes func(row int) bool) []int {
	places, _ := divide(len(c.rows), func(i int) bool { return passes(c.rows[i]) })
	return places
}

// spelled returns the places in the sample of the rows whose target is written so.
func (c *targetChoice) spelled(text string) []int {
	if c.bySpelling == nil {
		c.bySpelling = map[string][]int{}
		for i, row := range c.rows {
			c.bySpelling[c.target.Written(row)] = append(c.bySpelling[c.target.Written(row)], i)
		}
	}
	return c.bySpelling[text]
}

// tellApart reports whether the inputs of two sets of rows differ by more than chance.
func (c *targetChoice) tellApart(one, other []int) bool {
	return len(one) > 1 && len(other) > 1 && screen.TellApart(c.factors(), one, other)
}

func (c *targetChoice) choose(ctx context.Context) error {
	target, e := c.target, c.encoder
	if len(target.Present()) == 0 {
		return fmt.Errorf("none of the %d rows has a value for the target %q", target.rows, target.name)
	}
	in := newInputColumn(target)
	if in.Kind == Number || in.Kind == Text && c.Task != Classify && (!target.isText || c.Task == Regress) {
		in.fitUnits(target)
	}
	switch {
	case in.Kind == Date && c.Task != Classify:
		return fmt.Errorf("target %q holds dates: choose another target, or predict a number of days", target.name)
	case in.Kind == Date || in.Kind == Text && c.Task != Regress || in.MixedUnits && c.Task == Classify:
		return c.chooseClasses()
	case in.MixedUnits && c.Task == Auto && 3*len(target.levels) <= target.rows: // such as the forms 1A to 12E of a school
		return c.chooseClasses()
	case in.MixedUnits:
		return fmt.Errorf("target %q mixes units with no fixed rate between them, %s: bring its numbers into one unit", target.name, listNames(in.unitNames()))
	case in.Kind == Text:
		in.Kind, in.DecimalComma = Number, target.decimal == ','
	}
	values, err := in.trainingValues(target)
	if err != nil {
		return err
	}
	known := slices.DeleteFunc(allRows(len(values)), func(row int) bool { return math.IsNaN(values[row]) })
	if len(known) == 0 {
		return fmt.Errorf("none of the %d rows has a number for the target %q", target.rows, target.name)
	}
	if err := c.checkForSentinel(values, known); err != nil {
		return err
	}
	e.DecimalComma, e.OwnMark = in.DecimalComma, in.OwnMark
	if c.Task == Classify || c.Task == Auto && c.areClasses(ctx, values, known) {
		if in.readsWords() {
			return c.chooseClasses()
		}
		return c.chooseNumberedClasses(values, known)
	}
	s := summarize(values, known, nil)
	e.Task, e.Center, e.Scale, e.Lenient = Regress, s.mean, cmp.Or(s.deviation, 1), in.Lenient
	if len(in.Units) > 1 || in.unitNames() != nil {
		e.Units = in.Units
	}
	return nil
}
