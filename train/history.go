package train

// History is the record of a fit.
type History struct {
	Epochs []Epoch `json:"epochs"`
	Kept   int     `json:"kept"` // the epoch, counted from 1, whose weights the model now has
	Reason Reason  `json:"reason"`
}

// Epoch holds what was measured in one pass over the rows. What [Settings] did not ask for is 0.
type Epoch struct {
	Rate           float64 `json:"rate"`
	Loss           float64 `json:"loss"` // the mean over the rows, each at the time of its step
	ValidationLoss float64 `json:"validation_loss,omitempty"`
	ErrorRate      float64 `json:"error_rate,omitempty"`
	LargestUpdate  float64 `json:"largest_update,omitempty"`
}

// Reason says why a fit stopped.
type Reason string

// The reasons.
const (
	EpochLimit   Reason = "epoch limit"
	EarlyStop    Reason = "validation loss stopped falling"
	LowErrorRate Reason = "error rate low enough"
	SmallUpdates Reason = "updates too small"
	Interrupted  Reason = "interrupted"
)

// Progress says how far a fit has come.
type Progress struct {
	Step, Steps int     // done so far, and in a fit that runs every epoch
	Epochs      []Epoch // the finished ones; do not change them
}
