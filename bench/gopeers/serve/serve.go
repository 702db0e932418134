// Package serve is the peer's side of the exchange that bench.Process describes.
package serve

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"time"
)

// Job is a dense network to train, on so many different batches.
type Job struct {
	Sizes                                  []int
	Batch, Batches                         int
	Activation, Loss, Optimizer, Precision string
	Rate                                   float64
}

// Activates reports whether the activation follows the layer, counted from 0.
func (j Job) Activates(layer int) bool { return layer < len(j.Sizes)-2 || j.Loss == "squared" }

// Outputs is the width of the last layer.
func (j Job) Outputs() int { return j.Sizes[len(j.Sizes)-1] }

// Examples returns one batch of normal inputs and random one-hot targets.
func Examples[T float32 | float64](j Job) (x, y []T) {
	x, y = make([]T, j.Batch*j.Sizes[0]), make([]T, j.Batch*j.Outputs())
	for i := range x {
		x[i] = T(rand.NormFloat64())
	}
	for row := range slices.Chunk(y, j.Outputs()) {
		if class := rand.IntN(max(2, len(row))); class < len(row) {
			row[class] = 1
		}
	}
	return x, y
}

// Step trains on one of a job's batches.
type Step func(batch int) error

// Main answers requests until standard input ends. It has a way to prepare a job in each precision.
func Main(name, module string, prepare map[string]func(Job) (Step, error)) {
	if err := serve(name+" "+version(module), prepare); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

type reply struct {
	Versions string  `json:"versions,omitempty"`
	Steps    int     `json:"steps,omitempty"`
	Seconds  float64 `json:"seconds,omitempty"`
}

func serve(versions string, prepare map[string]func(Job) (Step, error)) error {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var (
		job  Job
		step Step
		done int
	)
	for answer := (reply{Versions: versions}); ; {
		if err := out.Encode(answer); err != nil {
			return err
		}
		var request struct {
			Job   *Job
			Calls int
		}
		err := in.Decode(&request)
		if err == nil && request.Job != nil {
			job = *request.Job
			step, err = prepare[job.Precision](job)
		}
		start := time.Now()
		for i := 0; err == nil && i < request.Calls; i, done = i+1, done+1 {
			err = step(done % job.Batches)
		}
		if err != nil {
			return err
		}
		answer = reply{Steps: request.Calls, Seconds: time.Since(start).Seconds()}
	}
}

func version(module string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, dependency := range info.Deps {
			if dependency.Path == module {
				return dependency.Version[1:]
			}
		}
	}
	return "(unknown version)"
}
