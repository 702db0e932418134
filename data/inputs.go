package data

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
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

	// Complete says that no cell was missing in training.
	Complete bool `json:"complete,omitempty"`

	// A number x becomes (x - Center) / Scale, with Fill in place of a missing
	// x. A Scale of 0 marks a constant column, which always gives 0.
	Center float64 `json:"center,omitempty"`
	Scale  float64 `json:"scale,omitempty"`
	Fill   float64 `json:"fill,omitempty"`
	// Limit, if set, then bends that z into z / √(1 + (z/Limit)²).
	Limit float64 `json:"limit,omitempty"`
	// A date, in days since 1970, or a time of day next gives its sine and cosine in each of the Periods.
	Periods []float64 `json:"periods,omitempty"`
	// Log, if set, adds an input for the logarithm.
	Log *LogScale `json:"log,omitempty"`
	// Flag adds an input that is 1 for a missing x.
	Flag bool `json:"flag,omitempty"`
	// Sentinel, if set, is a number such as −999 that counts as missing.
	Sentinel *float64 `json:"sentinel,omitempty"`
	// Min and Max are the range of the numbers in training.
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`

	// DecimalComma says that training read 8.500 as 8500 and 1,234 as 1.234.
	DecimalComma bool `json:"decimal_comma,omitempty"`
	// OwnMark says that the column's own cells proved that, whatever the other columns had.
	OwnMark bool `json:"own_mark,omitempty"`
	// Units lists those in which the numbers were written, the commonest first. x is in that one.
	Units []Unit `json:"units,omitempty"`
	// MixedUnits says that there is no fixed rate between them, so that the unit is a category.
	MixedUnits bool `json:"mixed_units,omitempty"`

	// Dates is the order in which training read 01/02/2024.
	Dates DateOrder `json:"dates,omitempty"`
	// Timestamp is set if the dates were written as numbers.
	Timestamp Timestamp `json:"timestamp,omitempty"`
	// Zone is set if they kept to one. Dates in other zones are then brought into it.
	Zone Zone `json:"zone,omitempty"`
	// LocalClock says that a date counts by the clock of its zone even where a file stores it in UTC: see [Storage].
	LocalClock bool `json:"local_clock,omitempty"`

	// A category gives 1 for its own level and 0 for the others, and then its Effects, if there are any.
	// These inputs come last. A number has them too if its unit or its value is also a category.
	Levels []string `json:"levels,omitempty"`
	// Categories is how many different texts training met, if that was more than the levels.
	Categories int      `json:"categories,omitempty"`
	Effects    *Effects `json:"effects,omitempty"`
	// Exact says that texts such as CO and Co were kept apart.
	Exact bool `json:"exact,omitempty"`
	// Bool says that the two levels are a yes and a no, which match any spelling of those.
	Bool bool `json:"bool,omitempty"`

	// An image of this shape gives its pixels divided by 255.
	Shape []int `json:"shape,omitempty"`
}

// LogScale turns x into (ln(max(Sign·x, 0) + Shift) - Center) / Scale, and a missing x into 0.
type LogScale struct {
	Sign   float64 `json:"sign"`
	Shift  float64 `json:"shift"`
	Center float64 `json:"center"`
	Scale  float64 `json:"scale"`
}

func (l *LogScale) of(x float64) float64 {
	return (math.Log(max(l.Sign*x, 0)+l.Shift) - l.Center) / l.Scale
}

// Width returns how many inputs the column gives the network.
func (c InputColumn) Width() int {
	switch {
	case c.LeftOut != "":
		return 0
	case c.Kind == Image:
		return imageSize(c.Shape)
	}
	return c.numberWidth() + len(c.Levels) + c.Effects.width()
}

// numberWidth is how many inputs come before the levels.
func (c *InputColumn) numberWidth() int {
	if c.Kind == Text {
		return 0
	}
	width := 1 + 2*len(c.Periods)
	if c.Log != nil {
		width++
	}
	if c.Flag {
		width++
	}
	return width
}

func (c *InputColumn) levelIndex() nameIndex {
	if c.Bool {
		return newNameIndex(c.Levels).withBools(c.Levels)
	}
	return newNameIndex(c.Levels)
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
	case c.Log != nil && !(bounded(c.Log.Shift, c.Log.Center, c.Log.Scale) && math.Abs(c.Log.Sign) == 1 && c.Log.Shift > 0 && c.Log.Scale > 0):
		return fmt.Errorf("impossible logarithm %v", *c.Log)
	case !validUnits(c.Units) || c.MixedUnits && c.Units == nil:
		return fmt.Errorf("impossible units %v", c.Units)
	case c.Timestamp != "" && c.Timestamp != YearMonthDay && c.Timestamp.PerSecond() == 0:
		return fmt.Errorf("unknown timestamp %q", c.Timestamp)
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
