package models

import (
	"fmt"

	"github.com/xigua-nn/xigua/train"
)

// Training is the record of the fit that made a [Model].
type Training struct {
	// History is that of the model's network, or of an ensemble's last member.
	History train.History `json:"history"`
	// Curves has, for an ensemble, the mean history of each kind of member in the trials.
	Curves []Curve `json:"curves,omitempty"`
	// Unlabelled counts the rows that were left out because they have no target.
	Unlabelled int `json:"unlabelled"`
	// Giveaways names the inputs that tell the target almost exactly on their own. Such a column is
	// often filled in after the fact, and will be missing when a prediction is wanted.
	Giveaways []string `json:"giveaways,omitempty"`

	// Warnings names the targets that were taken for slips of the hand.
	Warnings []string `json:"warnings,omitempty"`

	// Trained scores the model on the rows that it learned from.
	Trained Metrics `json:"trained"`
	// HeldOut scores the rows that were held out, and is nil if there were none.
	HeldOut *Metrics `json:"held_out,omitempty"`
	Split   Split    `json:"split"`
	Relatives
	// HeldOutChoseEpoch says that those rows also chose the epoch whose weights were kept, which
	// makes their score somewhat better than new rows will get.
	HeldOutChoseEpoch bool `json:"held_out_chose_epoch"`
	// Refitted says that each held-out row was scored by a trial in which it had no part, and that the
	// model was then trained on every row.
	Refitted bool `json:"refitted"`

	trials []trial
}

// Curve is the history of one kind of member.
type Curve struct {
	Name    string        `json:"name"`
	History train.History `json:"history"`
}

// trial is a model with rows of the caller's table that it did not learn from.
type trial struct {
	model *Model
	rows  []int
}

// Summary is the part of [Training] that is saved with a model.
type Summary struct {
	Rows              int      `json:"rows"` // that the model learned from
	HeldOut           *Metrics `json:"held_out,omitempty"`
	Split             Split    `json:"split"`
	HeldOutChoseEpoch bool     `json:"held_out_chose_epoch"`
	Refitted          bool     `json:"refitted"`
	Giveaways         []string `json:"giveaways,omitempty"`
	Warnings          []string `json:"warnings,omitempty"`
	Relatives
}

func (t *Training) summary() *Summary {
	return &Summary{t.Trained.Rows, t.HeldOut, t.Split, t.HeldOutChoseEpoch, t.Refitted, t.Giveaways, t.Warnings, t.Relatives}
}

// Caveat says in a sentence or two where the scores come from.
func (s *Summary) Caveat() string {
	if s.HeldOut == nil {
		return "No rows were held out, so these scores do not show how the model does on new rows."
	}
	rows := fmt.Sprintf("%sThe %d %s", s.DescribeCopies(), s.HeldOut.Rows, map[Split]string{ByTime: "latest rows", ByGroup: "rows of the held-out groups", AtRandom: "held-out rows"}[s.Split])
	switch {
	case s.Refitted:
		return fmt.Sprintf("%s were each scored by a trial model that they took no part in fitting or choosing. The saved model was then trained on every row (%d).", rows, s.Rows)
	case s.HeldOutChoseEpoch:
		return rows + " also chose the stopping epoch, so new rows may score a little worse."
	}
	return rows + " took no part in the fit."
}

// DescribeCopies says in a sentence what became of the copied rows. For none it is empty.
func (all Relatives) DescribeCopies() string {
	if all.Copies == 0 {
		return ""
	}
	return fmt.Sprintf("%d rows are copies or near copies of others, and were held out only together with those. ", all.Copies)
}
