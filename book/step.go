package book

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// Step is the result of [Trace].
type Step struct {
	Book  string `json:"book"`  // whose symbols it uses: Zhou, or Han and Kamber
	Sizes []int  `json:"sizes"` // the number of inputs, and then of each layer's units
	Lines []Line `json:"lines"` // in the order in which one works them out
	// Disagreement is the largest between formula and graph, relative where a value is above 1.
	Disagreement float64 `json:"disagreement"`

	// Next is the exercise with the new weights, for a second step.
	Next Exercise `json:"-"`

	preface  string
	headings map[int]string // by the index of the line that follows
}

// Line is one number of a [Step].
type Line struct {
	Symbol   string   `json:"symbol"`
	Quantity Quantity `json:"quantity"`
	// All count from 1. Unit counts within its layer, and From, for a weight, within the one before.
	Layer int `json:"layer,omitempty"`
	Unit  int `json:"unit,omitempty"`
	From  int `json:"from,omitempty"`

	ByFormula float64 `json:"formula"`
	ByGraph   float64 `json:"graph"`
	Working   string  `json:"working"` // the formula with its numbers put in, to 6 digits
}

// Quantity says what a [Line] holds. An offset is a threshold or a bias.
type Quantity string

// The quantities.
const (
	NetInput     Quantity = "net_input" // with the bias, but without the threshold, as in the books
	Output       Quantity = "output"
	ErrorBefore  Quantity = "error_before"
	ErrorTerm    Quantity = "error_term"
	WeightUpdate Quantity = "weight_update"
	OffsetUpdate Quantity = "offset_update"
	NewWeight    Quantity = "new_weight"
	NewOffset    Quantity = "new_offset"
	ErrorAfter   Quantity = "error_after"
)

const traceTolerance = 1e-9

// OK reports whether formula and graph agree within 1e-9 on every line.
func (s *Step) OK() bool { return s.Disagreement <= traceTolerance }

// String gives a line for each number, under the formulas that it comes from.
func (s *Step) String() string {
	symbols, numbers := 0, 0
	for _, line := range s.Lines {
		symbols = max(symbols, utf8.RuneCountInString(line.Symbol))
		numbers = max(numbers, len(tenDigits(line.ByFormula)), len(tenDigits(line.ByGraph)))
	}
	var text strings.Builder
	row := func(symbol, byFormula, byGraph, working string) {
		fmt.Fprintf(&text, "  %-*s  %*s  %*s   %s\n", symbols, symbol, numbers, byFormula, numbers, byGraph, working)
	}
	text.WriteString(s.preface + "\n")
	for i, line := range s.Lines {
		if heading, starts := s.headings[i]; starts {
			text.WriteString("\n" + heading + "\n")
			row("", "formula", "graph", "working")
		}
		row(line.Symbol, tenDigits(line.ByFormula), tenDigits(line.ByGraph), line.Working)
	}
	if !s.OK() {
		return text.String() + fmt.Sprintf("\nFAILED: formula and graph differ by up to %.1e", s.Disagreement)
	}
	return text.String() + fmt.Sprintf("\nOK: formula and graph agree within %.0e on all %d lines", traceTolerance, len(s.Lines))
}

func tenDigits(x float64) string {
	switch size := math.Abs(x); {
	case size < 1e-16: // rounding, or the sign of a zero
		return fmt.Sprintf("%.10f", 0.0)
	case size < 1e-6 || size >= 1e6:
		return fmt.Sprintf("%.6e", x)
	}
	return fmt.Sprintf("%.10f", x)
}

func dashed(sizes []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(sizes), "[]"), " ", "-")
}
