package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"slices"

	"github.com/xigua-nn/xigua/bench"
	"gonum.org/v1/gonum/stat"
)

// targets are the ratios that we aim for.
var targets = map[string]float64{
	"book": 3, "tabular": 2.5, "mnist": 1.8, "wide": 1.2,
	"lenet": 2.5, "lstm": 1.5, "transformer": 1, "convnet": 1,
	"gpt": 2, "gpt-long": 2, "classes": 2, "recommender": 5, "lstm-long": 1.7, "separable": 2, "gorgonia-convnet": 1, "gorgonia-convnet-outputs": 1,
	"tabular-1": 5, "mnist-1": 1.25, "mnist-1024": 1,
}

const sweepMeanTarget, sweepWorstTarget = 2, 1

// contest is one workload, for the peers and for us.
type contest struct {
	workload     bench.Workload
	multiplyAdds int
	timeOurs     func() (float64, error)
}

func (c contest) timeAlone() (float64, error) {
	runtime.GC() // or earlier data is collected during the timing
	micros, err := c.timeOurs()
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c.workload.Name, err)
	}
	return micros, nil
}

func training(w bench.Workload) contest { return contest{w, w.MultiplyAdds(), w.TimeStep} }

// hold takes the contests in turn, so that a drifting machine treats all alike. A peer is timed in
// several forms and keeps its best; we are timed before and after the peers and keep ours.
func (c *comparison) hold(peers []peer, contests []contest) (results []result, err error) {
	for i, contest := range contests {
		w := contest.workload
		log.Printf("%d of %d: %s", i+1, len(contests), w.Name)
		r := result{name: w.Name, target: targets[w.Name], peers: make([]float64, len(peers))}
		before, err := contest.timeAlone()
		if err != nil {
			return nil, err
		}
		for j, p := range peers {
			if r.peers[j], err = p.time(c.processes[p.program], w); err != nil {
				return nil, err
			}
		}
		after, err := contest.timeAlone()
		if err != nil {
			return nil, err
		}
		r.ours = min(before, after)
		r.share = float64(contest.multiplyAdds) / r.ours / c.peak[w.Precision]
		results = append(results, r)
	}
	return results, nil
}

// show holds the contests, prints their table and adds them to the chart.
func (c *comparison) show(title, verb string, peers []peer, contests ...contest) error {
	results, err := c.hold(peers, contests)
	if err != nil {
		return err
	}
	printResults(c.out, title, peers, results)
	for _, r := range results {
		if r.ratio() > 0 {
			fastest := peers[slices.Index(r.peers, slices.Min(r.peers))]
			c.bars = append(c.bars, bar{verb + " " + r.name, fastest.name, r.ratio(), r.target})
		}
	}
	return nil
}

const trainingTitle = "Training: microseconds a step"

func (c *comparison) train(peers []peer) error {
	return c.show(trainingTitle, "Train", peers, trainings(bench.Workloads)...)
}

func (c *comparison) deep(peers []peer) error {
	return c.show("Images and sequences: microseconds a step", "Train", peers, trainings(bench.DeepWorkloads)...)
}

func (c *comparison) large(peers []peer) error {
	return c.show("Large tables, sequences and images: microseconds a step", "Train", peers, trainings(bench.LargeWorkloads)...)
}

// memory starts PyTorch afresh for each workload, since it keeps what an earlier one has freed.
func (c *comparison) memory(ctx context.Context, peers []peer) error {
	printHead(c.out, "Peak memory above that at start-up: MB", "Workload", "PyTorch", "xigua")
	for _, w := range bench.LargeWorkloads {
		if !w.IsDeep() || slices.Contains(torchOnly, w.Name) {
			continue
		}
		theirs := ""
		for _, p := range peers {
			process, err := p.start(ctx)
			if err != nil {
				return err
			}
			bytes, err := process.PeakMemory(w.Job(p.name))
			if err = errors.Join(err, process.Close()); err != nil {
				return err
			}
			theirs = fmt.Sprintf("%.0f", bytes/1e6)
		}
		ours, err := w.PeakMemory()
		if err != nil {
			return err
		}
		printRow(c.out, w.Name, theirs, fmt.Sprintf("%.0f", ours/1e6))
	}
	return nil
}

func trainings(workloads []bench.Workload) (contests []contest) {
	for _, w := range workloads {
		contests = append(contests, training(w))
	}
	return contests
}

func (c *comparison) predict(peers []peer) error {
	var contests []contest
	for _, p := range bench.Predictions {
		w := p.Workload
		w.Name, w.Batch, w.Precision = p.Name(), p.Rows, "float32"
		contests = append(contests, contest{w, p.MultiplyAdds(), p.Time})
	}
	return c.show("Prediction: microseconds a call", "Predict", peers, contests...)
}

func (c *comparison) oneShape(peers []peer) error {
	if err := c.show(trainingTitle, "Train", peers, training(*c.shape)); err != nil || !c.profile {
		return err
	}
	profile, err := c.shape.Profile()
	if err == nil {
		fmt.Fprintf(c.out, "\n```\n%v\n```\n", profile)
	}
	return err
}

func (c *comparison) sweep(peers []peer) error {
	log.Println("the sweep's seed is", c.seed)
	random := rand.New(rand.NewPCG(c.seed, 0))
	var contests []contest
	for range c.shapes {
		contests = append(contests, training(bench.RandomWorkload(random)))
	}
	results, err := c.hold(peers, contests)
	if err != nil {
		return err
	}
	mean, worst := rank(results)
	printResults(c.out, fmt.Sprintf("Random shapes (`-seed %d -shapes %d`), worst first: microseconds a step", c.seed, c.shapes), peers, results)
	if len(peers) > 0 {
		fmt.Fprintf(c.out, "\nGeometric mean %.2f×, target %s. Minimum %.2f×, target %s.\n",
			mean, atLeast(sweepMeanTarget, mean), worst, atLeast(sweepWorstTarget, worst))
		c.bars = append(c.bars,
			bar{fmt.Sprintf("%d random shapes, mean", c.shapes), peers[0].name, mean, sweepMeanTarget},
			bar{fmt.Sprintf("%d random shapes, worst", c.shapes), peers[0].name, worst, sweepWorstTarget})
	}
	return nil
}

// rank puts the worst ratio first or, without peers, the lowest share of the peak.
func rank(results []result) (geometricMean, worst float64) {
	slices.SortFunc(results, func(a, b result) int {
		return cmp.Or(cmp.Compare(a.ratio(), b.ratio()), cmp.Compare(a.share, b.share))
	})
	var ratios []float64
	for _, r := range results {
		ratios = append(ratios, r.ratio())
	}
	return stat.GeometricMean(ratios, nil), ratios[0]
}

func (c *comparison) figures([]peer) error {
	printHead(c.out, "Other figures", "Figure", "Measured", "At most")
	for _, figure := range bench.Figures {
		value, err := figure.Measure()
		if err != nil {
			return fmt.Errorf("%s: %w", figure.Name, err)
		}
		unit := map[string]string{"times": "×", "ms": " ms"}[figure.Unit]
		printRow(c.out, figure.Description, fmt.Sprintf("%.2f%s", value, unit), target(figure.Limit, unit, value <= figure.Limit))
	}
	return nil
}
