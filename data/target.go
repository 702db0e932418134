package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Task says whether a target is a class or a quantity.
type Task string

// The tasks. The zero value stands for Auto.
const (
	// Auto classifies text, and whole numbers with at most 20 values unless they are spread as counts are.
	Auto     Task = "auto"
	Classify Task = "classify"
	Regress  Task = "regress"
)

const (
	maxAutoClasses = 20
	maxClasses     = 10_000
)

// TargetEncoder turns a target column into what a network is trained to give.
// Make one with [FitTarget]. It validates itself when it is read from JSON.
type TargetEncoder struct {
	Name string `json:"name"`
	// Task is Classify or Regress, never Auto.
	Task Task `json:"task"`

	Reading

	// Classes are the class names, in the order of the network's outputs.
	Classes []string `json:"classes,omitempty"`
	// Values holds each class's number if the column held numbers, so that 1.0
	// in a later file is still the class 1.
	Values []float64 `json:"values,omitempty"`
	// Merged gives the class of each other spelling that training met, such as Yes beside yes.
	Merged map[string]string `json:"merged,omitempty"`

	// A regression target y becomes (y - Center) / Scale. Scale is negative for debts with a long lower tail.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	// NonNegative makes Decode give 0 in place of a negative number.
	NonNegative bool `json:"non_negative,omitempty"`
	// DecimalComma, OwnMark and Units are as for [InputColumn]. Quantities are in the first of the units, if there are any.
	DecimalComma bool   `json:"decimal_comma,omitempty"`
	OwnMark      bool   `json:"own_mark,omitempty"`
	Units        []Unit `json:"units,omitempty"`
}

func (e *TargetEncoder) asInput() *InputColumn {
	return &InputColumn{Kind: Number, Reading: e.Reading, DecimalComma: e.DecimalComma, OwnMark: e.OwnMark, Units: e.Units, Center: e.Center, Scale: e.Scale}
}

// Floats is [Column.Floats], with cells such as 8.500 and 395万 read as they were in training. A unit with
// no fixed rate to those of training is an error.
func (e *TargetEncoder) Floats(target *Column) ([]float64, error) {
	if target.codes == nil || e.Units == nil && target.storage.SecondsPerCount == 0 {
		return e.asInput().withOwnMark(target).boundedFloats(markOf(e.DecimalComma))
	}
	cells, err := e.asInput().quantitiesOf(target)
	if err != nil {
		return nil, err
	}
	values := make([]float64, target.rows)
	return values, cells.each(values, 0, func(row int, q quantity) error {
		if q.isForeign && q.unit == notFound {
			return target.cellError(row, fmt.Sprintf("is not in the unit of training, %q", e.Units[0].Name))
		}
		values[row] = q.value
		return nil
	})
}

// Unit returns the unit that a quantity is predicted in, such as 万, or "" if its cells named none. A percentage
// is predicted as a plain share.
func (e *TargetEncoder) Unit() string {
	if len(e.Units) == 0 || conversion(e.Units[0].Name, "") == 1 {
		return ""
	}
	return e.Units[0].Name
}

// Width returns the number of columns that [EncodeTarget] gives.
func (e *TargetEncoder) Width() int { return max(1, len(e.Classes)) }

// Decode turns a regression output back into the target's own units.
func (e *TargetEncoder) Decode(output float64) float64 {
	if value := output*e.Scale + e.Center; value > 0 || !e.NonNegative {
		return value
	}
	return 0
}

// Validate reports whether the encoder is one that [FitTarget] could have made.
func (e *TargetEncoder) Validate() error {
	if e == nil {
		return errors.New("the target encoder is missing")
	}
	var err error
	switch e.Task {
	case Classify:
		err = e.validateClasses()
	case Regress:
		if !bounded(e.Center, e.Scale) || e.Scale == 0 || len(e.Classes) > 0 || !validUnits(e.Units) {
			err = fmt.Errorf("regression cannot have center %v, scale %v and %d classes", e.Center, e.Scale, len(e.Classes))
		}
	default:
		err = fmt.Errorf("unknown task %q", e.Task)
	}
	if err != nil {
		return fmt.Errorf("target %q: %w", e.Name, err)
	}
	return checkNames("target", []string{e.Name})
}

func (e *TargetEncoder) validateClasses() error {
	switch n := len(e.Classes); {
	case n == 0:
		return errors.New("there are no classes")
	case n == 1:
		return fmt.Errorf("there is only one class, %q, and classifying needs at least two", e.Classes[0])
	case n > maxClasses:
		return fmt.Errorf("%d classes are more than the limit of %d", n, maxClasses)
	case len(e.Values) > 0 && (len(e.Values) != n || !bounded(e.Values...) || !slices.IsSorted(e.Values)):
		return errors.New("the classes' numbers are not one for each, in order")
	}
	return checkNames("class", e.Classes)
}

// UnmarshalJSON reads the encoder and validates it.
func (e *TargetEncoder) UnmarshalJSON(text []byte) error {
	type fields TargetEncoder
	*e = TargetEncoder{}
	if err := json.Unmarshal(text, (*fields)(e)); err != nil {
		return err
	}
	return e.Validate()
}
