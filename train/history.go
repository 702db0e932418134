package train

import "github.com/xigua-nn/xigua/optim"

// History is the record of a fit.
type History struct {
	Epochs []Epoch `json:"epochs"`
	Kept   int     `json:"kept"` // the epoch, counted from 1, whose weights the model now has
	Reason Reason  `json:"reason"`

	// Search is nil without Settings.Search. With it, the fields above are of the start that was kept.
	Search *SearchHistory `json:"search,omitempty"`

	// CheckpointErr is [Checkpoint.Err] as the fit ended: it went on, but its last write failed.
	CheckpointErr error `json:"-"`
}

// SearchHistory says what a search did.
type SearchHistory struct {
	Method      string  `json:"method"`                // "restarts", "annealing" or "genetic"
	Evaluations int     `json:"evaluations,omitempty"` // of the training loss, before gradient descent
	Handover    float64 `json:"handover,omitempty"`    // the lowest loss among those
	Starts      []Start `json:"starts"`                // annealing and the genetic algorithm have one
	Kept        int     `json:"kept"`                  // the start, counted from 1, whose weights the model now has
}

// Start is one run of gradient descent in a search. It is zero if the run never began.
type Start struct {
	Epochs    int     `json:"epochs"`
	Reason    Reason  `json:"reason"`
	Loss      float64 `json:"loss"`                 // at its kept weights: on the validation rows if any, else the training rows
	ErrorRate float64 `json:"error_rate,omitempty"` // there too, if it counts in the choice
}

// Epoch holds what was measured in one pass over the rows. What [Settings] did not ask for is 0.
// Package optim defines it, since its schedules read it.
type Epoch = optim.Epoch

// Reason says why a fit stopped.
type Reason string

// The reasons.
const (
	EpochLimit   Reason = "epoch limit"
	StepLimit    Reason = "step limit" // only for Step.Fit
	EarlyStop    Reason = "validation loss stopped falling"
	LowErrorRate Reason = "error rate low enough"
	SmallUpdates Reason = "updates too small"
	Converged    Reason = "gradient small enough" // only for optim.LBFGS
	Stalled      Reason = "no lower loss found"   // only for optim.LBFGS; its usual end in float32
	Interrupted  Reason = "interrupted"
	Diverged     Reason = "diverged" // only for a Start, which then has no Loss
)

// Progress says how far a fit has come.
type Progress struct {
	Step, Steps int     // done so far, and in a fit that runs every epoch; Steps is 0 if that is not known
	Epochs      []Epoch // the finished ones; do not change them

	Loss  float64            // the mean over the examples since the last report
	Terms map[string]float64 // the same for those of b.AddLoss and b.AddMetric
	Rate  float64            // of the last step

	ValidationTerms map[string]float64 // in [Step.Fit]: the terms in the last validation

	// In a search, Step and Steps cover all starts, and each candidate counts as a step.
	Searching bool // candidates are being tried, so there are no Epochs
	Start     int  // the start, counted from 1, that Epochs belong to; 0 without a search
}
