package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

// Job is a workload as a peer needs it. A peer that predicts takes Batch as the rows in a call.
type Job struct {
	Workload
	Peer    string  `json:"peer"`
	Threads int     `json:"threads"`
	Unroll  int     `json:"unroll"` // steps in one turn of a compiled loop; 0 for no such loop
	Batches int     `json:"batches"`
	Rate    float64 `json:"rate"`
}

// Job describes the workload to a peer, with all the cores.
func (w Workload) Job(peer string) Job {
	return Job{w, peer, runtime.GOMAXPROCS(0), 1, w.Batches(), optimizers[w.Optimizer].LearningRate()}
}

// Process is a program that runs peers, and stays alive from job to job. It writes one line of JSON
// with its versions, and then one for each line that it reads. A request may bring a new job, and
// asks for some calls of the current one; the reply gives their steps and seconds. So the program
// holds only the clock, and the method of timing is the one in [Time].
type Process struct {
	Versions string

	command *exec.Cmd
	input   io.Closer
	send    *json.Encoder
	receive *json.Decoder
}

type request struct {
	Job   *Job `json:"job,omitempty"`
	Calls int  `json:"calls"`
}

type reply struct {
	Versions string
	Steps    int
	Seconds  float64
}

// Start starts the command and waits until it is ready. Its errors go to standard error.
func Start(command *exec.Cmd) (*Process, error) {
	command.Stderr = os.Stderr
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, input: input, send: json.NewEncoder(input), receive: json.NewDecoder(output)}
	var greeting reply
	if err := p.receive.Decode(&greeting); err != nil {
		return nil, fmt.Errorf("%s did not start: %w", command.Path, errors.Join(err, p.Close()))
	}
	p.Versions = greeting.Versions
	return p, nil
}

// StartGo builds and starts a command of the module in bench/gopeers, with these additions to the
// environment. It needs the go command, and must run inside xigua's module.
func StartGo(ctx context.Context, name string, environment ...string) (*Process, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/xigua-nn/xigua").Output()
	if err != nil {
		return nil, fmt.Errorf("the Go peers need the go command and a clone of xigua to run in: %w", err)
	}
	command := exec.CommandContext(ctx, "go", "run", "./"+name)
	command.Dir = filepath.Join(strings.TrimSpace(string(root)), "bench", "gopeers")
	command.Env = append(command.Environ(), environment...)
	return Start(command)
}

// Time returns the microseconds for a step of the job.
func (p *Process) Time(job Job) (float64, error) {
	window := func(r request) (time.Duration, int, error) {
		var answer reply
		if err := errors.Join(p.send.Encode(r), p.receive.Decode(&answer)); err != nil {
			return 0, 0, fmt.Errorf("%s stopped on %s: %w", job.Peer, job.Name, err)
		}
		return time.Duration(answer.Seconds * float64(time.Second)), answer.Steps, nil
	}
	if _, _, err := window(request{&job, 1}); err != nil { // the first call compiles
		return 0, err
	}
	return bestWindow(func(calls int) (time.Duration, int, error) { return window(request{Calls: calls}) })
}

// Close ends the program.
func (p *Process) Close() error { return errors.Join(p.input.Close(), p.command.Wait()) }
