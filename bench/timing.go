package bench

import (
	"math"
	"time"
)

// Time returns the microseconds that do takes, by the method used for every peer: the best mean of
// five windows of a quarter of a second.
func Time(do func() error) (float64, error) {
	return bestWindow(func(calls int) (time.Duration, int, error) {
		elapsed, err := timeCalls(calls, do)
		return elapsed, calls, err
	})
}

// bestWindow returns the microseconds for a step in the best of five windows. A window makes so many
// calls, each of one step or more. Windows that are too short only serve to choose that number.
func bestWindow(window func(calls int) (elapsed time.Duration, steps int, err error)) (float64, error) {
	best, calls := math.Inf(1), 1
	for windows := 0; windows < 5; {
		elapsed, steps, err := window(calls)
		switch {
		case err != nil:
			return 0, err
		case elapsed < 200*time.Millisecond:
			calls = int(float64(calls)*min(100, 0.25/elapsed.Seconds())) + 1
		default:
			best, windows = min(best, elapsed.Seconds()*1e6/float64(steps)), windows+1
		}
	}
	return best, nil
}

func timeCalls(calls int, do func() error) (time.Duration, error) {
	start := time.Now()
	for range calls {
		if err := do(); err != nil {
			return 0, err
		}
	}
	return time.Since(start), nil
}

// TimeStep returns the microseconds that a training step takes.
func (w Workload) TimeStep() (float64, error) {
	step, err := w.Stepper()
	if err != nil {
		return 0, err
	}
	return Time(step)
}

// Time returns the microseconds that the call takes.
func (p Prediction) Time() (float64, error) {
	predict, err := p.Workload.Predictor(p.Rows)
	if err != nil {
		return 0, err
	}
	return Time(predict)
}
