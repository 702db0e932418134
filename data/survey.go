package data

import (
	"context"
	"errors"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

// Survey is what the targets show about a table's columns and rows. [FitInputs] takes it to settle what
// the cells alone leave open, such as whether 1 to 80 are amounts or shops. Its fields say how a random
// split could flatter a model.
type Survey struct {
	// Originals numbers the rows so that copies and near copies share a number. It is nil if there are no
	// more of those than chance explains.
	Originals []int
	// Group names a column, such as a patient's number, whose rows have more in common than the other columns explain.
	Group string
	// Time names a column that puts the rows in order of time.
	Time string
	// IsSeries says that the rows seem to be in order of time, though no column has it.
	IsSeries bool
	// Outliers lists, for each target, up to three rows whose value lies very far from all others, for no
	// reason that the inputs show.
	Outliers [][]int

	findings map[string]finding
}

func (s *Survey) finding(column string) finding {
	if s == nil {
		return finding{}
	}
	return s.findings[column]
}

// NewSurvey tests the inputs against the targets, on up to 20,000 rows. Every row needs its targets,
// which have the given encoders. use is as in [InputOptions].
func NewSurvey(ctx context.Context, inputs *Table, targets []*Column, encoders []*TargetEncoder, use []string) (*Survey, error) {
	if inputs == nil || inputs.rows == 0 || len(targets) == 0 || len(targets) != len(encoders) || slices.ContainsFunc(targets, func(c *Column) bool { return c == nil || c.rows != inputs.rows }) {
		return nil, errors.New("a survey needs inputs, and targets of as many rows with an encoder for each")
	}
	s := &Survey{Outliers: make([][]int, len(targets)), findings: map[string]finding{}}
	values := make([][]float64, len(targets))
	for i, e := range encoders {
		var err error
		if values[i], err = e.valuesOrIndices(targets[i]); err != nil {
			return nil, err
		}
		if e.Task == Regress {
			s.Outliers[i] = outliersOf(values[i])
		}
	}
	rows := sampleOf(inputs, allRows(inputs.rows), slices.Concat(s.Outliers...)...)
	columns, err := readSample(ctx, inputs, rows, use)
	if err != nil || len(columns) == 0 {
		return s, err
	}
	s.dropExplainedOutliers(featuresOf(columns), rows)
	if s.Originals, err = findCopies(ctx, inputs, columns, newResponse(encoders, values, rows)); err != nil {
		return nil, err
	}
	if s.Originals != nil { // a copy is no second witness
		rows = firstOfEach(s.Originals, rows)
		if columns, err = readSample(ctx, inputs, rows, use); err != nil {
			return nil, err
		}
	}
	s.testColumns(columns, newResponse(encoders, values, rows))
	return s, context.Cause(ctx)
}

// valuesOrIndices returns a target's quantities, or the indices of its classes.
func (e *TargetEncoder) valuesOrIndices(target *Column) ([]float64, error) {
	if err := e.Validate(); err != nil {
		return nil, err
	}
	if e.Task == Regress {
		return e.quantities(target)
	}
	classes, err := e.Indices(target)
	return Numbers("", classes).numbers, err
}

func (s *Survey) dropExplainedOutliers(features []screen.Feature, rows []int) {
	for i, outliers := range s.Outliers {
		far, others := divide(len(rows), func(place int) bool { return slices.Contains(outliers, rows[place]) })
		if len(far) > 1 && screen.TellApart(screen.Coarse(features), far, others) {
			s.Outliers[i] = nil
		}
	}
}

// divide sorts the numbers below count into those that pass a test and the others.
func divide(count int, passes func(int) bool) (passed, others []int) {
	for i := range count {
		if passes(i) {
			passed = append(passed, i)
		} else {
			others = append(others, i)
		}
	}
	return passed, others
}

func firstOfEach(originals, rows []int) []int {
	seen := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		isCopy := seen[originals[row]]
		seen[originals[row]] = true
		return isCopy
	})
}

// response is the targets of the surveyed rows.
type response struct {
	first     screen.Feature
	columns   [][]float64 // each quantity with its tails drawn in, or whether a row has each class
	isClasses bool
}

// maxTargetColumns bounds the work. Further classes share columns.
const maxTargetColumns = 6

func newResponse(encoders []*TargetEncoder, values [][]float64, rows []int) response {
	r := response{first: screen.Numbers(pick(values[0], rows)), isClasses: encoders[0].Task == Classify}
	if !r.isClasses {
		for _, own := range values[:min(len(values), maxTargetColumns)] {
			r.columns = append(r.columns, screen.Tempered(pick(own, rows)))
		}
		return r
	}
	classes := screen.NewFactor(len(rows), func(row int) int32 { return r.first.Codes[row] % maxTargetColumns })
	for level := range classes.Levels {
		r.columns = append(r.columns, screen.Indicator(classes, level))
	}
	if classes.Levels == 2 {
		r.columns = r.columns[:1]
	}
	return r
}

func (r response) sortsTheFile() bool { return r.isSortedIn(allRows(len(r.first.Codes))) }

// isSortedIn reports whether, in an order of the rows, those of each class stand together or the quantities only rise or fall.
func (r response) isSortedIn(order []int) bool {
	if r.isClasses {
		return len(slices.Compact(pick(r.first.Codes, order))) == r.first.Levels
	}
	return isInOrder(pick(r.first.Values, order))
}
