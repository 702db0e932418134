package main

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/xigua-nn/xigua/bench"
)

type peer struct {
	key, name       string // for the flag, and for the tables
	program         string // python, or a command in bench/gopeers
	predicts        bool   // instead of training
	setsThreads     bool   // so it gets its best number of them
	unrolls         bool   // so its loop is unrolled 4 and then 16 times, while that pays
	maxMultiplyAdds int    // in a step, beyond which one takes it many seconds; 0 for no limit
}

var allPeers = []peer{
	{key: "gorgonia", name: "gorgonia", program: "stock"},
	{key: "gomlx", name: "GoMLX", program: "gomlx", maxMultiplyAdds: 1e9},
	{key: "sklearn", name: "scikit-learn", program: "python", setsThreads: true},
	{key: "torch", name: "PyTorch", program: "python", setsThreads: true},
	{key: "jax", name: "JAX", program: "python", unrolls: true},
	{key: "onnxruntime", name: "ONNX Runtime", program: "python", setsThreads: true, predicts: true},
}

func (p peer) start(ctx context.Context) (*bench.Process, error) {
	switch p.program {
	case "python":
		return startPython(ctx)
	case "gomlx":
		return bench.StartGo(ctx, p.program, "GOEXPERIMENT=simd")
	}
	return bench.StartGo(ctx, p.program)
}

// torchOnly are the workloads that have no twin in JAX.
var torchOnly = []string{"gorgonia-convnet", "gorgonia-convnet-outputs"}

// skipped stands for the time of a peer that was not run.
var skipped = math.Inf(1)

// time returns the microseconds for a step or a call, in the peer's fastest form.
func (p peer) time(process *bench.Process, w bench.Workload) (float64, error) {
	if p.maxMultiplyAdds > 0 && w.MultiplyAdds() > p.maxMultiplyAdds {
		return skipped, nil
	}
	if p.key == "jax" && slices.Contains(torchOnly, w.Name) {
		return skipped, nil
	}
	defer time.Sleep(200 * time.Millisecond) // for the peer's threads to go to sleep
	job, best := w.Job(p.name), math.Inf(1)
	if p.predicts {
		job.Batches = 1
	}
	if w.IsDeep() { // such steps are also tried one by one
		job.Unroll = 0
	}
	for {
		micros, err := process.Time(job)
		if err != nil {
			return 0, err
		}
		gained := micros < 0.95*best
		best = min(best, micros)
		switch {
		case p.setsThreads && job.Threads > 1 && (job.Threads > 2 || micros < 50_000): // so long a step always gains from a second
			job.Threads /= 2 // ending at 1 also ends ONNX Runtime's pool, which would go on spinning
		case p.unrolls && gained && job.Unroll < 16 && (job.Unroll == 0 || !w.IsDeep()):
			job.Unroll = max(1, 4*job.Unroll)
		default:
			return best, nil
		}
	}
}
