// Minima counts how often the textbook's network gets stuck on XOR and on parity, under plain
// backpropagation and under each way of leaving a local minimum. docs/search.md has the results.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"sync"
	"text/tabwriter"
)

func main() {
	seeds := flag.Int("seeds", 100, "runs of each method")
	epochs := flag.Int("epochs", 5000, "the budget of a run, in epochs of backpropagation")
	rate := flag.Float64("rate", 1, "the learning rate for one row")
	flag.Parse()
	log.SetFlags(0)
	if *seeds < 1 || *epochs < 100 || !(*rate > 0) {
		log.Fatal("minima needs at least 1 seed, at least 100 epochs and a rate above 0")
	}
	for _, bits := range []int{2, 4} {
		if err := compare(context.Background(), os.Stdout, parity(bits), *seeds, *epochs, *rate); err != nil {
			log.Fatal(err)
		}
	}
}

// compare prints a row for each method.
func compare(ctx context.Context, w io.Writer, p puzzle, seeds, epochs int, rate float64) error {
	fmt.Fprintf(w, "Parity of %d bits on a %[1]d-%[1]d-1 network, %d seeds\n", p.x.Cols, seeds)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "method\tstuck\tevaluations\tepochs\twork\tms a run")
	for _, m := range methods(p.x.Rows, epochs, rate) {
		sum, err := overSeeds(ctx, p, m, seeds)
		if err != nil {
			return fmt.Errorf("%s: %w", m.name, err)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%.1f\n", m.name, sum.stuck, sum.evaluations/seeds, sum.epochs/seeds,
			(sum.evaluations+epochCost*sum.epochs)/seeds, 1000*sum.seconds/float64(seeds))
	}
	fmt.Fprintln(table)
	return table.Flush()
}

// overSeeds adds up the runs of a method. Each run has one thread, and they share the processors.
func overSeeds(ctx context.Context, p puzzle, m method, seeds int) (sum tally, err error) {
	runs, failures := make([]tally, seeds), make([]error, seeds)
	var group sync.WaitGroup
	threads := runtime.GOMAXPROCS(0)
	for first := range threads {
		group.Go(func() {
			for i := first; i < seeds; i += threads {
				runs[i], failures[i] = p.attempt(ctx, m, uint64(i+1))
			}
		})
	}
	group.Wait()
	for i, run := range runs {
		if failures[i] != nil {
			return sum, failures[i]
		}
		sum = tally{sum.stuck + run.stuck, sum.evaluations + run.evaluations, sum.epochs + run.epochs, sum.seconds + run.seconds}
	}
	return sum, nil
}
