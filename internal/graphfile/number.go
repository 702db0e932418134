package graphfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
)

// Number is a constant, or the value of a formula. In JSON it is 3, "+Inf" or {"$":7} for the seventh formula.
type Number struct {
	value   float64
	formula int // counted from 1
}

type reference struct {
	Formula int `json:"$"`
}

// IsZero tells 0 from −0.
func (n Number) IsZero() bool { return n.formula == 0 && math.Float64bits(n.value) == 0 }

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	switch {
	case n.formula > 0:
		return json.Marshal(reference{n.formula})
	case math.IsInf(n.value, 0) || math.IsNaN(n.value):
		return json.Marshal(fmt.Sprint(n.value))
	}
	return json.Marshal(n.value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(text []byte) (err error) {
	if !bytes.HasPrefix(text, []byte("{")) {
		n.value, err = strconv.ParseFloat(string(bytes.Trim(text, `"`)), 64)
		return err
	}
	var r reference
	if err := json.Unmarshal(text, &r); err != nil || r.Formula < 1 {
		return fmt.Errorf("%.40s is no formula", text)
	}
	n.formula = r.Formula
	return nil
}

// Formula is a number that depends on the sizes: a symbol, the length of a node's axis, or a sum of products of
// earlier formulas. A sum is divided by Over and rounded down, raised to Power, and multiplied by Scale,
// as far as those are given.
type Formula struct {
	Symbol string  `json:"symbol,omitempty"`
	Length *AxisOf `json:"length,omitempty"`

	Sum   []Term  `json:"sum,omitempty"`
	Over  float64 `json:"over,omitempty"`
	Power float64 `json:"power,omitempty"`
	Scale float64 `json:"scale,omitempty"`
}

// AxisOf is an axis of a node.
type AxisOf struct {
	Node int `json:"node"`
	Axis int `json:"axis"`
}

// Term is a product of a constant and formulas, which count from 1.
type Term struct {
	Times float64 `json:"times"`
	Of    []int   `json:"of,omitempty"`
}

// sum computes a formula that has one, from the values of the earlier formulas.
func (f Formula) sum(valueOf func(formula int) float64) float64 {
	sum := 0.0
	for _, term := range f.Sum {
		product := term.Times
		for _, factor := range term.Of {
			product *= valueOf(factor)
		}
		sum += product
	}
	if f.Over != 0 {
		sum = math.Floor(sum / f.Over)
	}
	if f.Power != 0 {
		sum = math.Pow(sum, f.Power)
	}
	if f.Scale != 0 {
		sum *= f.Scale
	}
	return sum
}
