package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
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

	Reading

	// A number x becomes (x - Center) / Scale, with Fill in place of a missing
	// x. A Scale of 0 marks a constant column, which always gives 0.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Fill   float64 `json:"fill,omitempty"`
	// Limit, if set, then bends that z into z / √(1 + (z/Limit)²).
	Limit float64 `json:"limit,omitempty"`
	// Flag adds a last input that is 1 for a missing x.
	Flag bool `json:"flag,omitempty"`
	// Min and Max are the range of the numbers in training.
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`
	// DecimalComma says that training read 8.500 as 8500 and 1,234 as 1.234.
	DecimalComma bool `json:"decimal_comma,omitempty"`

	// A date is a number of days since 1970. It also gives its sine and cosine in each of the Periods.
	Periods []float64 `json:"periods,omitempty"`
	// Dates is the order in which training read 01/02/2024.
	Dates DateOrder `json:"dates,omitempty"`

	// A text gives 1 for its own level and 0 for the others, and then its Effects, if there are any.
	Levels []string `json:"levels,omitempty"`
	// Categories is how many different texts training met, if that was more than the levels.
	Categories int      `json:"categories,omitempty"`
	Effects    *Effects `json:"effects,omitempty"`

	// An image of this shape gives its pixels divided by 255.
	Shape []int `json:"shape,omitempty"`
}

// Width returns how many inputs the column gives the network.
func (c InputColumn) Width() int {
	switch {
	case c.LeftOut != "":
		return 0
	case c.Kind == Text:
		return len(c.Levels) + c.Effects.width()
	case c.Kind == Image:
		return imageSize(c.Shape)
	case c.Flag:
		return 2 + 2*len(c.Periods)
	}
	return 1 + 2*len(c.Periods)
}

// Floats is [Column.Floats], with cells such as 8.500 and 01/02/2024 read as they were in training.
func (c InputColumn) Floats(column *Column) ([]float64, error) {
	if c.Kind == Date {
		return column.days(c.Dates)
	}
	if err := c.checkKind(column); err != nil {
		return nil, err
	}
	return column.boundedFloats(markOf(c.DecimalComma))
}

func (c InputColumn) checkKind(column *Column) error {
	if column.kind != Date {
		return nil
	}
	if rows := column.Present(); len(rows) > 0 {
		return column.cellError(rows[0], "is a date, but in training the column held numbers")
	}
	return nil
}

func (c InputColumn) String() string { return fmt.Sprintf("%q: %s", c.Name, c.Encoding()) }

// Encoding says in words what is made of the column.
func (c InputColumn) Encoding() string {
	words := slices.DeleteFunc(slices.Clone(c.Levels), isAnyNumber)
	switch {
	case c.LeftOut != "":
		return fmt.Sprintf("left out (%s)", c.LeftOut)
	case c.Kind == Image:
		return fmt.Sprintf("images of shape %v", c.Shape)
	case c.Kind == Text && c.Effects != nil:
		return fmt.Sprintf("category with %d values, each encoded by the mean target of its rows; the %d commonest also get an input", c.Categories, len(c.Levels))
	case c.Kind == Text && c.Categories > 0:
		return fmt.Sprintf("category with %d values, of which the %d commonest get an input", c.Categories, len(c.Levels))
	case c.Kind == Text && len(words) > 0 && 2*len(words) < len(c.Levels):
		return fmt.Sprintf("category with %d values, since beside numbers it has %s", len(c.Levels), listNames(words))
	case c.Kind == Text && len(c.Levels) > levelsShown:
		return fmt.Sprintf("category with %d values: %s, ...", len(c.Levels), listNames(c.Levels[:levelsShown]))
	case c.Kind == Text:
		return "category: " + listNames(c.Levels)
	}
	text := fmt.Sprintf("%s from %s to %s", c.Kind, c.format(c.Min), c.format(c.Max))
	if c.Scale == 0 {
		text = fmt.Sprintf("%s, constant in training", c.Kind)
	}
	for _, period := range c.Periods {
		text += map[float64]string{year: ", with its season", week: ", with its weekday", day: ", with its time of day"}[period]
	}
	if c.Flag {
		text += ", and whether it is missing"
	}
	return text
}

const levelsShown = 6

func (c InputColumn) format(value float64) string {
	if c.Kind == Date {
		return dateOf(value).Format(time.DateOnly)
	}
	return fmt.Sprintf("%.7g", value)
}

func (c InputColumn) validate() error {
	switch {
	case c.Kind != Number && c.Kind != Date && c.Kind != Text && c.Kind != Image:
		return fmt.Errorf("unknown kind %q", c.Kind)
	case c.LeftOut == "" && c.Width() == 0:
		return errors.New("it has no levels, or an impossible shape")
	case !bounded(c.Center, c.Scale, c.Fill, c.Limit) || c.Scale < 0 || c.Limit < 0:
		return fmt.Errorf("impossible center %v, scale %v, fill %v or limit %v", c.Center, c.Scale, c.Fill, c.Limit)
	case c.Effects != nil && c.Effects.index.exact == nil:
		return errors.New("its effects must come from FitEffects or from JSON")
	case c.Among < 0 || c.Among > maxAmong:
		return fmt.Errorf("it cannot be among %d columns", c.Among)
	case slices.ContainsFunc(c.Periods, func(days float64) bool { return days*secondsPerDay < 1 }):
		return fmt.Errorf("impossible periods %v", c.Periods)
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
