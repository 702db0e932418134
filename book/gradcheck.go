package book

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/xigua-nn/xigua/graph"
)

// Gradients is the result of [Gradcheck].
type Gradients struct {
	Network string `json:"network"`
	// Derivation names the formulas that were used. It is empty if the book has none for the network.
	Derivation string     `json:"derivation,omitempty"`
	Params     []Gradient `json:"parameters"`
	// Cause says, if the check failed, what is known of the reason.
	Cause string `json:"cause,omitempty"`
}

// Gradient holds the largest disagreements about one parameter's gradient.
type Gradient struct {
	Name     string `json:"name"`
	Largest  Figure `json:"largest"`   // magnitude in the gradient
	TooSmall bool   `json:"too_small"` // for finite differences to tell right from wrong

	AutodiffDifferences Gap `json:"autodiff_differences"`
	// These are nil without a derivation. Autodiff is the worse of graph.Machine and a fused training step.
	AutodiffDerivation    *Gap `json:"autodiff_derivation,omitempty"`
	DerivationDifferences *Gap `json:"derivation_differences,omitempty"`
}

// Gap is the largest disagreement of two methods, and the most that is allowed.
type Gap struct {
	Error     Figure  `json:"error"`
	Tolerance float64 `json:"tolerance"`
}

// Figure is a number that is null in JSON if it is NaN or infinite.
type Figure float64

// MarshalJSON implements [json.Marshaler].
func (f Figure) MarshalJSON() ([]byte, error) {
	if !(math.Abs(float64(f)) <= math.MaxFloat64) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// Gradcheck compares autodiff with finite differences, as [graph.Check] does, and, for a network of
// the book's form, both with the derivation, as [Check] does. A disagreement is not an error: see [Gradients.OK].
func Gradcheck(ctx context.Context, s *Subject) (*Gradients, error) {
	if s == nil {
		return nil, errors.New("there is no network to check")
	}
	numeric, err := graph.Check(ctx, s.Cost, s.Params...)
	if err != nil {
		return nil, err
	}
	g := &Gradients{Network: s.Description}
	if numeric.Culprit != "" {
		g.Cause = "the first wrong gradient is that of " + numeric.Culprit
	}
	for _, p := range numeric.Params {
		g.Params = append(g.Params, Gradient{Name: p.Name, Largest: Figure(p.Largest), TooSmall: p.TooSmall, AutodiffDifferences: Gap{Figure(p.Error), numeric.Tolerance}})
	}
	if s.Book == nil {
		return g, nil
	}
	derived, err := Check(ctx, *s.Book)
	if err != nil {
		return nil, err
	}
	g.Derivation = derived.Formulas
	for _, p := range derived.Params {
		i := slices.IndexFunc(g.Params, func(own Gradient) bool { return own.Name == p.Name })
		if i < 0 {
			return nil, fmt.Errorf("%s is in the book's layers, but not among the parameters to check", p.Name)
		}
		g.Params[i].AutodiffDerivation = &Gap{Figure(max(p.Machine, p.FusedStep)), derived.Tolerance}
		g.Params[i].DerivationDifferences = &Gap{Figure(p.Differences), derived.DifferencesTolerance}
	}
	if g.Cause == "" && !g.OK() {
		g.Cause = derived.Cause
	}
	return g, nil
}

func (p *Gradient) gaps() []*Gap {
	return slices.DeleteFunc([]*Gap{&p.AutodiffDifferences, p.AutodiffDerivation, p.DerivationDifferences}, func(gap *Gap) bool { return gap == nil })
}

// OK reports whether all methods agree about the parameter.
func (p Gradient) OK() bool {
	return !slices.ContainsFunc(p.gaps(), func(gap *Gap) bool { return !(float64(gap.Error) <= gap.Tolerance) })
}

// OK reports whether all methods agree about every parameter.
func (g *Gradients) OK() bool {
	return !slices.ContainsFunc(g.Params, func(p Gradient) bool { return !p.OK() })
}

// Tighten lowers every tolerance that is above limit to it.
func (g *Gradients) Tighten(limit float64) {
	for i := range g.Params {
		for _, gap := range g.Params[i].gaps() {
			gap.Tolerance = min(gap.Tolerance, limit)
		}
	}
}

// String gives a table with a row for each parameter, and the verdict.
func (g *Gradients) String() string {
	var s strings.Builder
	table := tabwriter.NewWriter(&s, 0, 0, 2, ' ', 0)
	if g.Derivation == "" {
		fmt.Fprintf(&s, "%s\nderivation: none, since the book derives only sigmoid units with the squared loss, and the perceptron\n\n", g.Network)
		fmt.Fprint(table, "\tlargest\tautodiff vs\t\nparameter\tgradient\tdifferences\tverdict\n")
	} else {
		fmt.Fprintf(&s, "%s\nderivation: %s\n\n", g.Network, g.Derivation)
		fmt.Fprint(table, "\tlargest\tautodiff vs\tautodiff vs\tderivation vs\t\nparameter\tgradient\tdifferences\tderivation\tdifferences\tverdict\n")
	}
	var tolerances string
	for _, p := range g.Params {
		fmt.Fprintf(table, "%s\t%.1e", p.Name, p.Largest)
		tolerances = ""
		for _, gap := range p.gaps() {
			fmt.Fprintf(table, "\t%.1e", gap.Error)
			tolerances += fmt.Sprintf("\t%.1e", gap.Tolerance)
		}
		fmt.Fprintf(table, "\t%s\n", p.verdict())
	}
	fmt.Fprintf(table, "(tolerance)\t%s\t\n", tolerances)
	_ = table.Flush() // a strings.Builder cannot fail

	var text strings.Builder
	for line := range strings.Lines(s.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String() + "\n" + g.verdict()
}

func (p Gradient) verdict() string {
	switch {
	case !p.OK():
		return "WRONG"
	case p.TooSmall:
		return "too small to tell"
	}
	return "ok"
}

func (g *Gradients) verdict() string {
	tooSmall := len(slices.DeleteFunc(slices.Clone(g.Params), func(p Gradient) bool { return !p.TooSmall }))
	switch {
	case !g.OK() && g.Cause != "":
		return "FAILED: " + g.Cause
	case !g.OK():
		return "FAILED: a disagreement is above its tolerance"
	case tooSmall > 0:
		return fmt.Sprintf("OK, but for %d of %d parameters the gradient is too small for finite differences to tell", tooSmall, len(g.Params))
	}
	return "OK"
}
