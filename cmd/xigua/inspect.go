package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

func inspectCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "inspect MODEL",
		Short: "Describe a saved model: its target, its columns, its network and its scores",
		Args:  takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			model, err := models.Load(args[0])
			if err != nil {
				return err
			}
			d, err := newDescription(model)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(cmd, d)
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), d)
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

// description is what inspect prints.
type description struct {
	Architecture models.Architecture   `json:"architecture"`
	Weights      int                   `json:"weights"`
	Tensors      map[string][]int      `json:"tensors"`
	Targets      []*data.TargetEncoder `json:"targets"`
	Decision     *models.Decision      `json:"decision,omitempty"`
	Columns      []data.InputColumn    `json:"columns"`
	Training     *models.Summary       `json:"training,omitempty"`

	layers string // as a table; empty for an ensemble
}

func newDescription(m *models.Model) (description, error) {
	d := description{m.Architecture, 0, map[string][]int{}, m.Targets, m.Decision, m.Inputs.Columns, m.Summary, ""}
	params, err := m.Params()
	if err != nil {
		return d, err
	}
	for _, name := range params.Names() {
		d.Tensors[name] = params.Tensor(name).Shape()
		d.Weights += params.Tensor(name).Size()
	}
	if m.Architecture.Kind == models.KindEnsemble {
		return d, nil
	}
	layers, err := m.Layers()
	d.layers = strings.TrimRight(layers.String(), "\n") + "\n"
	return d, err
}

func (d description) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "model: %v, %d weights\n", d.Architecture, d.Weights)
	text.WriteString(d.layers)
	for _, target := range d.Targets {
		what := "a quantity"
		if target.Unit() != "" {
			what = fmt.Sprintf("a quantity in %q", target.Unit())
		}
		if target.Task == data.Classify {
			what = fmt.Sprintf("%d classes: %s", len(target.Classes), firstFew(quoted(target.Classes)))
		}
		fmt.Fprintf(&text, "target %q: %s\n", target.Name, what)
	}
	text.WriteString(formatDecision(d.Decision))
	for _, column := range d.Columns {
		fmt.Fprintf(&text, "column %v\n", column)
	}
	if t := d.Training; t != nil {
		fmt.Fprintf(&text, "trained on %d rows\n", t.Rows)
		if t.HeldOut != nil {
			fmt.Fprint(&text, formatHeldOut(t))
		}
		for _, warning := range warningsOf(t) {
			fmt.Fprintln(&text, "warning:", warning)
		}
	}
	return text.String()
}
