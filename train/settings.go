package train

import (
	"cmp"
	"fmt"
	"math"
	"reflect"

	"github.com/xigua-nn/xigua/optim"
)

// Settings says how to train. The zero value works.
type Settings struct {
	Optimizer optim.Optimizer // default optim.Adam; with optim.LBFGS an epoch is one iteration on all the rows
	Epochs    int             // the most passes over the rows; default 100
	Batch     int             // rows in a step; default 32; the last step of an epoch takes what is left, but never very few for a BatchNorm
	Seed      uint64          // for shuffling, and for Search
	InOrder   bool            // do not shuffle the rows before each epoch
	Threads   int             // default GOMAXPROCS; the weights are the same for any number

	// Weights, if set, has a weight for each row. A row of weight 3 counts in the loss as three copies
	// of it would. The loss must pass its terms through b.Weighted, as those of package layers do.
	Weights []float64

	// Checkpoint, if set, is where the fit saves its state now and then, and continues from.
	Checkpoint *Checkpoint

	// Search, if set, guards against a poor local minimum. optim.Annealing and optim.Genetic choose
	// the starting weights by the loss on the training rows. optim.Restarts runs whole fits, the
	// first from the model's own weights, and keeps the one with the lowest validation loss;
	// without Validation, that with the lowest ErrorRate, if set, and then the lowest training loss.
	Search optim.Search

	// Schedule, if set, gives the learning rate for the next epoch from the epochs so far.
	// The first epoch has the optimiser's own rate. Restarts call it from several goroutines at once,
	// so it should depend on its argument alone, as optim.Cosine and the others there do.
	Schedule optim.Schedule

	// Rows, if set, lists the only rows to train on.
	Rows []int
	// Validation lists rows that are not trained on. Their loss is measured after each epoch, and
	// the fit keeps the weights with the lowest.
	Validation []int
	// Patience, if above 0, stops the fit after so many epochs without a lower validation loss.
	Patience int

	// ErrorRate, if set, is measured on the training rows after each epoch, and the fit stops once
	// it is at most MaxErrorRate. Without Validation, the fit keeps the weights with the lowest.
	ErrorRate    Measure
	MaxErrorRate float64

	// MinUpdate, if above 0, stops the fit after an epoch in which no step changed any weight by
	// as much.
	MinUpdate float64

	// OnProgress, if set, is called after each epoch and now and then during a long one, and for
	// each candidate of a search. Calls never overlap.
	OnProgress func(Progress)
}

func (s Settings) withDefaults() (Settings, error) {
	if s.Optimizer == nil {
		s.Optimizer = optim.Adam{}
	}
	for _, choice := range []any{s.Optimizer, s.Search} {
		if v := reflect.ValueOf(choice); v.Kind() == reflect.Pointer && v.IsNil() {
			return s, fmt.Errorf("the settings hold a nil %T", choice)
		}
	}
	s.Epochs, s.Batch = cmp.Or(s.Epochs, 100), cmp.Or(s.Batch, 32)
	for _, setting := range []struct {
		name  string
		value float64
	}{
		{"number of epochs", float64(s.Epochs)}, {"batch size", float64(s.Batch)}, {"number of threads", float64(s.Threads)},
		{"patience", float64(s.Patience)}, {"error rate to stop at", s.MaxErrorRate}, {"update to stop at", s.MinUpdate},
	} {
		if !(setting.value >= 0) {
			return s, fmt.Errorf("the %s is %v, but it cannot be negative", setting.name, setting.value)
		}
	}
	return s, checkRate(s.Optimizer.LearningRate())
}

func checkRate(rate float64) error {
	if !(rate > 0) || math.IsInf(rate, 0) {
		return fmt.Errorf("the learning rate is %v, but it must be a positive number", rate)
	}
	return nil
}
