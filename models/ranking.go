package models

import (
	"cmp"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Comparison is the outcome of [Compare].
type Comparison struct {
	// Target has the task and the classes.
	Target *data.TargetEncoder
	// Score names what is compared, as in JSON: by default the accuracy for classes, the RMSE for one quantity,
	// and the mean R² for several.
	Score string
	// Inputs is the encoder of the first candidate's last fold, or nil if that diverged.
	Inputs     *data.InputEncoder
	Split      Split
	Rows       int // those in the folds
	Unlabelled int // those left out because they have no target
	Folds      int
	Constant   float64 // the score of the best constant guess for all the tested rows

	// Ranking starts with the best mean. Of equal means the smaller spread wins, and then the earlier
	// candidate. The winner was chosen on these folds, so its score is better than new rows will get.
	Ranking []Standing

	Relatives // with the mean scores of the best candidate
}

// Standing is how one candidate did.
type Standing struct {
	Candidate int // its index among those given to [Compare]
	// Mean is the mean of the folds' scores, or for the RMSE the root of the mean of their squared errors.
	// The mean of their RMSEs would shrink with the folds, down to the MAE for folds of one row.
	Mean   float64
	Spread float64   // the sample standard deviation of the folds' scores
	Folds  []Metrics // of the rows that each fit was tested on

	Architecture Architecture // of the first fold's model; zero if any fold diverged
	// Epochs is the mean of the epochs that were kept if held-out rows chose them, and else 0.
	// Use it, with [NoValidation], to refit on every row.
	Epochs int

	// Diverged is the error of the first fold that diverged, if any did. Then there are no Folds,
	// and Mean and Spread are NaN.
	Diverged error
}

func (c *contest) comparison() (*Comparison, error) {
	rows := c.len()
	s, err := newScorer(&c.blank, c.targets)
	if err != nil {
		return nil, err
	}
	result := &Comparison{Target: c.blank.Target, Inputs: c.entries[0].fits[len(c.folds)-1].Inputs, Split: c.by, Rows: rows, Unlabelled: c.unlabelled, Folds: len(c.folds), Relatives: Relatives{Copies: c.copies()}}
	result.Score, result.Constant = s.metrics(slices.Concat(c.folds...)).Constant.headline(c.Score)
	for i, e := range c.entries {
		result.Ranking = append(result.Ranking, e.standing(i, result.Score))
	}
	// Rounded, so that the order of a sum cannot decide between equal scores. NaN compares lowest.
	merit := func(s Standing) float64 {
		if result.Score != "rmse" && result.Score != "log_loss" {
			return math.Round(s.Mean * 1e12)
		}
		return -s.Mean
	}
	slices.SortStableFunc(result.Ranking, func(a, b Standing) int {
		return cmp.Or(cmp.Compare(merit(b), merit(a)), cmp.Compare(float32(a.Spread), float32(b.Spread)))
	})
	return result, nil
}

func (e entrant) standing(candidate int, score string) Standing {
	var scores []Metrics
	for _, fit := range e.fits {
		if scores = append(scores, fit.Scores); fit.Diverged != "" {
			return Standing{Candidate: candidate, Mean: math.NaN(), Spread: math.NaN(), Diverged: fit.Diverged}
		}
	}
	var sum, squares, deviations float64
	values, n := make([]float64, len(scores)), float64(len(scores))
	for i, fold := range scores {
		_, values[i] = fold.headline(score)
		sum, squares = sum+values[i], squares+values[i]*values[i]
	}
	for _, value := range values {
		deviations += (value - sum/n) * (value - sum/n)
	}
	s := Standing{Candidate: candidate, Mean: sum / n, Spread: math.Sqrt(deviations / (n - 1)), Folds: scores}
	s.Architecture, s.Epochs = e.fits[0].Architecture, e.chosenEpochs()
	if score == "rmse" {
		s.Mean = math.Sqrt(squares / n)
	}
	return s
}

func (e entrant) chosenEpochs() int {
	if !slices.ContainsFunc(e.fits, func(f foldFit) bool { return f.HeldOutChoseEpoch }) {
		return 0
	}
	sum := 0
	for _, f := range e.fits {
		sum += f.KeptEpoch
	}
	return max(1, (sum+len(e.fits)/2)/len(e.fits))
}

// headline is the score by which models are ranked.
func (s Scores) headline(wanted string) (name string, value float64) {
	for name, value := range s.All() { // the first is the accuracy, the RMSE or R²
		if wanted == "" || name == wanted {
			return name, value
		}
	}
	return "r2", 0 // of rows in which a target never varies
}
