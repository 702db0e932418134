package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// Time returns the microseconds that do takes, by the method used for every peer: the best mean of
// five windows of a quarter of a second.
func Time(do func() error) (float64, error) {
	best, calls := math.Inf(1), 1
	for windows := 0; windows < 5; {
		start := time.Now()
		for range calls {
			if err := do(); err != nil {
				return 0, err
			}
		}
		if elapsed := time.Since(start); elapsed < 200*time.Millisecond {
			calls = int(float64(calls)*min(100, 0.25/elapsed.Seconds())) + 1
		} else {
			best, windows = min(best, elapsed.Seconds()*1e6/float64(calls)), windows+1
		}
	}
	return best, nil
}

// TimeStock returns the microseconds that a step takes in unmodified gorgonia.
// It needs the go command, and must run inside this module.
func (w Workload) TimeStock(ctx context.Context) (float64, error) {
	description, err := json.Marshal(w)
	if err != nil {
		return 0, err
	}
	command := exec.CommandContext(ctx, "go", "run", "github.com/xigua-nn/xigua/bench/stock", string(description))
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return 0, fmt.Errorf("stock gorgonia: %w", err)
	}
	return strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
}
