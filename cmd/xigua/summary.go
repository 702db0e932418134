package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/train"
)

// trainResults is what train prints.
type trainResults struct {
	Model        string              `json:"model"`
	Architecture models.Architecture `json:"architecture"`
	Target       string              `json:"target"`
	Task         data.Task           `json:"task"`
	Classes      []string            `json:"classes,omitempty"`
	Decision     *models.Decision    `json:"decision,omitempty"`
	Columns      []columnUse         `json:"columns"`
	Tier         string              `json:"tier"`
	*models.Training
	Converged   *bool               `json:"converged,omitempty"`
	Hyperplanes []models.Hyperplane `json:"hyperplanes,omitempty"`

	fitted *models.Model
}

type columnUse struct {
	Name     string    `json:"name"`
	Kind     data.Kind `json:"kind"`
	Used     bool      `json:"used"`
	Encoding string    `json:"encoding"`
}

func newTrainResults(m *models.Model, path string) (r *trainResults, err error) {
	r = &trainResults{
		Model: path, Architecture: m.Architecture, Target: m.Target.Name, Task: m.Target.Task,
		Classes: m.Target.Classes, Decision: m.Decision, Tier: graph.Tier(), Training: m.Training, fitted: m,
	}
	r.Architecture.Edges = nil // inspect has them
	for _, column := range m.Inputs.Columns {
		r.Columns = append(r.Columns, columnUse{column.Name, column.Kind, column.LeftOut == "", column.Encoding()})
	}
	if m.Architecture.Kind == models.KindPerceptron {
		r.Converged = new(m.Converged())
		r.Hyperplanes, err = m.Hyperplanes()
	}
	return r, err
}

func (r trainResults) print(cmd *cobra.Command, asJSON bool) error {
	switch m := r.headline(); {
	case m.LastValue != nil && m.RMSE >= m.LastValue.RMSE:
		notef(cmd, "warning: the model does no better than repeating the last value")
	case !m.BeatsConstant():
		notef(cmd, "warning: the model does no better than a constant guess")
	}
	if asJSON {
		return printJSON(cmd, r)
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), r.outcome(), r.hyperplanes(), formatDecision(r.Decision), r.scores(), "saved ", r.Model, "\n")
	return err
}

func (r trainResults) headline() models.Metrics {
	if r.HeldOut != nil {
		return *r.HeldOut
	}
	return r.Trained
}

func (r trainResults) outcome() string {
	if epochs := r.History.Epochs; r.Architecture.Kind == models.KindBP && len(epochs) > 0 {
		return r.search() + r.descent() + fmt.Sprintf("error E in the last epoch: %.6g\n", epochs[len(epochs)-1].Loss)
	}
	return r.search() + r.descent()
}

func (r trainResults) search() string {
	switch s := r.History.Search; {
	case s == nil:
		return ""
	case s.Evaluations > 0:
		return fmt.Sprintf("%s: tried %d sets of weights, and handed over at loss %.4g\n", s.Method, s.Evaluations, s.Handover)
	default:
		return fmt.Sprintf("%s: kept start %d of %d\n", s.Method, s.Kept, len(s.Starts))
	}
}

func (r trainResults) descent() string {
	epochs, kept := len(r.History.Epochs), r.History.Kept
	switch {
	case r.Architecture.Kind == models.KindEnsemble:
		return fmt.Sprintf("%v: trained on %d rows\n", r.Architecture, r.Trained.Rows)
	case r.Converged == nil:
		return fmt.Sprintf("%v: trained on %d rows, stopped after epoch %d (%s), kept epoch %d\n",
			r.Architecture, r.Trained.Rows, epochs, r.History.Reason, kept)
	case *r.Converged:
		return fmt.Sprintf("the perceptron converged in epoch %d: all %d training rows are classified right\n", epochs, r.Trained.Rows)
	}
	why := fmt.Sprintf("the perceptron stopped after epoch %d (%s), before it converged\n", epochs, r.History.Reason)
	if r.History.Reason == train.EpochLimit {
		why = fmt.Sprintf("the perceptron did not converge by epoch %d (%s): the classes may not be linearly separable\n", epochs, r.History.Reason)
	}
	return why + fmt.Sprintf("kept the best weights, from epoch %d, which misclassify %.0f of %d training rows\n",
		kept, (1-r.Trained.Accuracy)*float64(r.Trained.Rows), r.Trained.Rows)
}

// maxTermsShown is the most weights that are worth reading as text.
const maxTermsShown = 200

func (r trainResults) hyperplanes() string {
	if len(r.Hyperplanes) > 0 && len(r.Hyperplanes)*len(r.Hyperplanes[0].Terms) > maxTermsShown {
		return "the hyperplanes are too long to print: --json gives them\n"
	}
	var text strings.Builder
	for _, plane := range r.Hyperplanes {
		fmt.Fprintf(&text, "hyperplane for %q:", plane.Class)
		for _, term := range plane.Terms {
			switch {
			case term.Level != "":
				fmt.Fprintf(&text, " %+.10g*(%q is %q)", term.Weight, term.Column, term.Level)
			case term.Part != "":
				fmt.Fprintf(&text, " %+.10g*(%q: %s)", term.Weight, term.Column, term.Part)
			default:
				fmt.Fprintf(&text, " %+.10g*%q", term.Weight, term.Column)
			}
		}
		fmt.Fprintf(&text, " >= %.10g\n", plane.Threshold)
	}
	return text.String()
}

func (r trainResults) scores() string {
	if r.HeldOut == nil {
		return formatScores("training ", r.Trained) + r.fitted.Summary.Caveat() + "\n"
	}
	return formatHeldOut(r.fitted.Summary)
}
