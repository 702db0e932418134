package bench

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
)

// peakGrowth returns by how many bytes the resident memory of a process rose, at most, during do. It needs Linux.
func peakGrowth(pid int, do func() error) (float64, error) {
	const resetPeak = "5"
	if err := os.WriteFile(fmt.Sprintf("/proc/%d/clear_refs", pid), []byte(resetPeak), 0); err != nil {
		return 0, fmt.Errorf("memory is measured through Linux's /proc: %w", err)
	}
	before, beforeErr := peakBytes(pid)
	err := do()
	after, afterErr := peakBytes(pid)
	return after - before, errors.Join(beforeErr, err, afterErr)
}

func peakBytes(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(err, errors.New("the system does not tell the peak of memory"))
	}
	kilobytes, err := strconv.ParseFloat(string(match[1]), 64)
	return 1024 * kilobytes, err
}

// epochsForMemory is how long training runs while its memory is watched.
const epochsForMemory = 2

// PeakMemory returns the bytes that it takes to make the network and train it.
func (w Workload) PeakMemory() (float64, error) {
	debug.FreeOSMemory()
	return peakGrowth(os.Getpid(), func() error {
		step, err := w.Stepper()
		if err == nil {
			_, err = timeCalls(epochsForMemory*w.Batches(), step)
		}
		return err
	})
}

// PeakMemory is [Workload.PeakMemory] for a peer, which should have had no other job.
func (p *Process) PeakMemory(job Job) (float64, error) {
	return peakGrowth(p.command.Process.Pid, func() error {
		return errors.Join(p.send.Encode(request{&job, epochsForMemory}), p.receive.Decode(new(reply)))
	})
}
