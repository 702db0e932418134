package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
)

// InputEncoder turns a table into the inputs of a network. Make one with
// [FitInputs] and apply it with [EncodeInputs]. It validates itself when it is
// read from JSON.
type InputEncoder struct {
	// Columns says what was decided for each column of the training table.
	Columns []InputColumn `json:"columns"`
}

// InputColumn is the encoding of one column. Its String method describes it.
type InputColumn struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind"`
	// LeftOut is the reason why the column is not used, or "" if it is.
	LeftOut string `json:"left_out,omitempty"`

	// A number x becomes (x - Center) / Scale, with Fill in place of a missing
	// x. A Scale of 0 marks a constant column, which always gives 0.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Fill   float64 `json:"fill,omitempty"`
	// Min and Max are the range of the numbers in training.
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`
	// DecimalComma says that training read 8.500 as 8500 and 1,234 as 1.234.
	DecimalComma bool `json:"decimal_comma,omitempty"`

	// A text gives 1 for its own level and 0 for the others.
	Levels []string `json:"levels,omitempty"`

	// An image of this shape gives its pixels divided by 255.
	Shape []int `json:"shape,omitempty"`
}

// Width returns how many inputs the column gives the network.
func (c InputColumn) Width() int {
	switch {
	case c.LeftOut != "":
		return 0
	case c.Kind == Text:
		return len(c.Levels)
	case c.Kind == Image:
		return imageSize(c.Shape)
	}
	return 1
}

// Floats is [Column.Floats], with cells such as 8.500 read as they were in training.
func (c InputColumn) Floats(column *Column) ([]float64, error) {
	return column.boundedFloats(markOf(c.DecimalComma))
}

func (c InputColumn) String() string {
	switch {
	case c.LeftOut != "":
		return fmt.Sprintf("%q: left out (%s)", c.Name, c.LeftOut)
	case c.Kind == Text:
		return fmt.Sprintf("%q: text, one input for each of %s", c.Name, listNames(c.Levels))
	case c.Kind == Image:
		return fmt.Sprintf("%q: images of shape %v", c.Name, c.Shape)
	case c.Scale == 0:
		return fmt.Sprintf("%q: number, constant in training", c.Name)
	}
	return fmt.Sprintf("%q: number", c.Name)
}

func (c InputColumn) validate() error {
	switch {
	case c.Kind != Number && c.Kind != Text && c.Kind != Image:
		return fmt.Errorf("unknown kind %q", c.Kind)
	case c.LeftOut == "" && c.Width() == 0:
		return errors.New("it has no levels, or an impossible shape")
	case !bounded(c.Center, c.Scale, c.Fill) || c.Scale < 0:
		return fmt.Errorf("impossible center %v, scale %v or fill %v", c.Center, c.Scale, c.Fill)
	}
	return checkNames("level", c.Levels)
}

// Width returns the number of columns in an encoded matrix.
func (e *InputEncoder) Width() int {
	width := 0
	for _, c := range e.Columns {
		width += c.Width()
	}
	return width
}

// Names returns the names of the columns that the encoder reads, in order.
func (e *InputEncoder) Names() []string {
	var names []string
	for _, c := range e.Columns {
		if c.LeftOut == "" {
			names = append(names, c.Name)
		}
	}
	return names
}

// Validate reports whether the encoder is one that [FitInputs] could have made.
func (e *InputEncoder) Validate() error {
	if e == nil {
		return errors.New("the input encoder is missing")
	}
	names := make([]string, len(e.Columns))
	for i, c := range e.Columns {
		if err := c.validate(); err != nil {
			return fmt.Errorf("encoding of column %q: %w", c.Name, err)
		}
		names[i] = c.Name
	}
	if width := e.Width(); width <= 0 || width > math.MaxInt32 {
		return fmt.Errorf("an input encoder cannot have %d inputs", width)
	}
	return checkNames("column", names)
}

// UnmarshalJSON reads the encoder and validates it.
func (e *InputEncoder) UnmarshalJSON(text []byte) error {
	type fields InputEncoder
	*e = InputEncoder{}
	if err := json.Unmarshal(text, (*fields)(e)); err != nil {
		return err
	}
	return e.Validate()
}
