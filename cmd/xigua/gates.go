package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/derivation"
)

func gatesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "gates",
		Short: "Show the book's logic gates made of M-P neurons, and one Hebb update",
		Args:  takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			results, err := runGates()
			if err != nil {
				return err
			}
			return printResults(cmd, results, asJSON)
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

type gatesResults struct {
	Gates []gateResults `json:"gates"`
	Hebb  hebbResults   `json:"hebb"`
}

type gateResults struct {
	derivation.Gate
	Rows []derivation.GateRow `json:"rows"`
}

type hebbResults struct {
	Gate   string    `json:"gate"`
	Rate   float64   `json:"rate"`
	X      []float64 `json:"x"`
	Y      float64   `json:"y"`
	Before []float64 `json:"before"`
	Update []float64 `json:"update"`
	After  []float64 `json:"after"`
}

func runGates() (r gatesResults, err error) {
	for _, gate := range derivation.Gates() {
		rows, err := gate.Table()
		if err != nil {
			return r, err
		}
		r.Gates = append(r.Gates, gateResults{gate, rows})
	}
	// OR fires with one input on and one off, which shows both cases of the rule.
	or := r.Gates[1]
	r.Hebb = hebbResults{Gate: or.Name, Rate: 0.1, X: or.Rows[2].X, Y: or.Rows[2].Y, Before: or.Output.W}
	r.Hebb.Update = derivation.Hebb(r.Hebb.X, r.Hebb.Y, r.Hebb.Rate)
	for i, w := range r.Hebb.Before {
		r.Hebb.After = append(r.Hebb.After, w+r.Hebb.Update[i])
	}
	return r, nil
}

func (r gatesResults) String() string {
	parts := []string{"The M-P neuron gives y = step(Σ w_i x_i − θ), where step(z) is 1 for z ≥ 0 and otherwise 0."}
	for _, gate := range r.Gates {
		parts = append(parts, gate.String())
	}
	return strings.Join(append(parts, r.Hebb.String()), "\n\n")
}

func (g gateResults) String() string {
	lines, header, from := []string{g.Name}, "  x1  x2", "x1, x2"
	for i, neuron := range g.Hidden {
		lines = append(lines, fmt.Sprintf("  h%d from x1, x2: %s", i+1, formatNeuron(neuron)))
		header, from = header+fmt.Sprint("  h", i+1), "h1, h2"
	}
	lines = append(lines, fmt.Sprintf("  y from %s: %s", from, formatNeuron(g.Output)), header+"  Σ − θ  y")
	for _, row := range g.Rows {
		line := fmt.Sprintf("%4g%4g", row.X[0], row.X[1])
		for _, h := range row.Hidden {
			line += fmt.Sprintf("%4g", h)
		}
		lines = append(lines, line+fmt.Sprintf("%7.1f%3g", row.Net, row.Y))
	}
	return strings.Join(lines, "\n")
}

func formatNeuron(n derivation.Neuron) string {
	return fmt.Sprintf("w = (%g, %g), θ = %g", n.W[0], n.W[1], n.Theta)
}

func (h hebbResults) String() string {
	text := fmt.Sprintf("Hebb's rule, Δw_i = η y x_i, on the %s neuron with η = %g and x = (%g, %g), which gives y = %g", h.Gate, h.Rate, h.X[0], h.X[1], h.Y)
	for i, x := range h.X {
		text += fmt.Sprintf("\n  Δw%d = %g × %g × %g = %g, so w%[1]d goes from %[6]g to %g", i+1, h.Rate, h.Y, x, h.Update[i], h.Before[i], h.After[i])
	}
	return text
}
