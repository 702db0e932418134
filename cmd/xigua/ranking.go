package main

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// cvResults is what cv prints.
type cvResults struct {
	Target     string        `json:"target"`
	Task       data.Task     `json:"task"`
	Rows       int           `json:"rows"`
	Unlabelled int           `json:"unlabelled"`
	Folds      int           `json:"folds"`
	Inverted   bool          `json:"inverted"`
	Split      models.Split  `json:"split"`
	Score      string        `json:"score"`
	Constant   float64       `json:"constant"`
	Ranking    []cvStanding  `json:"ranking"`
	Optimistic bool          `json:"best_is_optimistic"`
	Refit      *trainResults `json:"refit,omitempty"`
	// RefitEpochs is set if the folds chose it.
	RefitEpochs int `json:"refit_epochs,omitempty"`

	models.Relatives
}

type cvStanding struct {
	Settings     map[string]string   `json:"settings"`
	Architecture models.Architecture `json:"architecture,omitzero"`
	Mean         *float64            `json:"mean,omitempty"`
	Spread       *float64            `json:"spread,omitempty"`
	Folds        []models.Metrics    `json:"folds,omitempty"`
	Diverged     string              `json:"diverged,omitempty"`

	varied []flagValue // Settings, in order
}

func newCVResults(c *models.Comparison, choices []choice, inverted bool) cvResults {
	r := cvResults{
		Target: c.Target.Name, Task: c.Target.Task, Rows: c.Rows, Unlabelled: c.Unlabelled, Folds: c.Folds,
		Inverted: inverted, Split: c.Split, Score: c.Score, Constant: c.Constant, Optimistic: len(c.Ranking) > 1,
		Relatives: c.Relatives,
	}
	for _, s := range c.Ranking {
		row := cvStanding{Settings: map[string]string{}, Architecture: s.Architecture, Folds: s.Folds, varied: choices[s.Candidate].varied}
		for _, v := range row.varied {
			row.Settings[v.name] = v.text
		}
		if s.Diverged != nil {
			row.Diverged = s.Diverged.Error()
		} else {
			row.Mean, row.Spread = &s.Mean, &s.Spread
		}
		r.Ranking = append(r.Ranking, row)
	}
	return r
}

func (r cvResults) print(cmd *cobra.Command, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, r)
	}
	var text strings.Builder
	form := "each tested by a fit on the others"
	switch {
	case r.Inverted:
		form = "each trained on and then tested on the others"
	case r.Split == models.ByTime:
		form = "each a period that is tested by a fit on the earlier ones"
	case r.Split == models.ByGroup:
		form = "each of whole groups and tested by a fit on the others"
	}
	fmt.Fprintf(&text, "%d rows in %d folds, %s\n", r.Rows, r.Folds, form)
	if r.Question != "" {
		fmt.Fprintf(&text, "For %s:\n", r.Question)
	}
	fmt.Fprintf(&text, "%s%sA constant guess scores %s. The spread is the standard deviation over the folds.\n", r.table(), r.DescribeCopies(), r.format(r.Constant))
	for _, other := range r.Others {
		fmt.Fprintf(&text, "For %s:\n%s", other.Question, formatScoreLines("rank 1's ", other.HeldOut))
	}
	for rank, s := range r.Ranking {
		if s.Diverged != "" {
			fmt.Fprintf(&text, "Rank %d, %s\n", rank+1, s.Diverged)
		}
	}
	if r.Optimistic {
		text.WriteString("The best score is optimistic, since it was chosen on these folds: new rows may score worse.\n")
	}
	if r.Refit != nil {
		text.WriteString("refitted rank 1 on every row")
		if r.RefitEpochs > 0 {
			fmt.Fprintf(&text, ", for the mean number of epochs that its folds kept, %d", r.RefitEpochs)
		}
		fmt.Fprint(&text, ":\n", r.Refit.outcome(), "saved ", r.Refit.Model, "\n")
	}
	_, err := fmt.Fprint(cmd.OutOrStdout(), text.String())
	return err
}

// table holds nothing from the user's file, so every character is one column wide.
func (r cvResults) table() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "rank\t")
	for _, v := range r.Ranking[0].varied {
		fmt.Fprint(w, "--", v.name, "\t")
	}
	label, _ := models.FormatScore(r.Score, 0)
	fmt.Fprint(w, "hidden layers\t", label, "\tspread\n")
	for rank, s := range r.Ranking {
		fmt.Fprint(w, rank+1, "\t")
		for _, v := range s.varied {
			fmt.Fprint(w, cmp.Or(strings.Join(strings.Fields(v.text), ""), "none"), "\t")
		}
		if s.Diverged != "" {
			fmt.Fprint(w, "-\tdiverged\t-\n")
		} else {
			fmt.Fprint(w, describeLayers(s.Architecture), "\t", r.format(*s.Mean), "\t", r.format(*s.Spread), "\n")
		}
	}
	_ = w.Flush() // a Builder takes every write
	return text.String()
}

// describeLayers gives their number too, since --hidden 2,4,8 is easily taken for three candidates.
func describeLayers(a models.Architecture) string {
	switch {
	case a.Kind == models.KindEnsemble || a.Kind == models.KindLeNet:
		return string(a.Kind)
	case len(a.Hidden) == 0:
		return "none"
	}
	return fmt.Sprintf("%d: %v", len(a.Hidden), a.Hidden)
}

func (r cvResults) noBetterThanConstant(score float64) bool {
	if r.Score == "rmse" || r.Score == "log_loss" {
		return score >= 0.99*r.Constant
	}
	return score <= r.Constant+0.01
}

func (r cvResults) format(score float64) string {
	_, text := models.FormatScore(r.Score, score)
	return text
}
