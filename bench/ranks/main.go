// Command ranks times two ranks of one thread against one, and the sums that the cost model of
// docs/cluster.md needs. Its arguments are the launcher:
//
//	go run ./bench/ranks mpirun --bind-to none
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
)

// figure is a time in microseconds.
type figure struct {
	Name string
	Time float64
}

func main() {
	rounds := flag.Int("rounds", 3, "how many times to launch each")
	isRank := flag.Bool("rank", false, "take the times, as a process of the launcher")
	flag.Parse()
	var err error
	switch {
	case *isRank:
		err = runRank(context.Background())
	case flag.NArg() == 0:
		log.Fatal("name the launcher, as in: go run ./bench/ranks mpirun --bind-to none")
	default:
		err = compare(context.Background(), flag.Args(), *rounds)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// compare launches one rank and two in turn, and keeps the best of each time.
func compare(ctx context.Context, launcher []string, rounds int) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	var best [2][]figure
	for round := range 2 * rounds {
		ranks := round%2 + 1
		command := exec.CommandContext(ctx, launcher[0], slices.Concat(launcher[1:], []string{"-np", fmt.Sprint(ranks), self, "-rank"})...)
		command.Env, command.Stderr = append(os.Environ(), "GOMAXPROCS=1"), os.Stderr
		output, err := command.Output()
		if err != nil {
			return err
		}
		var figures []figure
		if err := json.Unmarshal(output, &figures); err != nil {
			return err
		}
		for i, before := range best[ranks-1] {
			figures[i].Time = math.Min(figures[i].Time, before.Time)
		}
		best[ranks-1] = figures
	}
	fmt.Print("| Work | One rank, µs | Two ranks, µs | Gain |\n|---|--:|--:|--:|\n")
	for i, two := range best[1] {
		if i < len(best[0]) {
			fmt.Printf("| %s | %.1f | %.1f | %.2f× |\n", two.Name, best[0][i].Time, two.Time, best[0][i].Time/two.Time)
		} else {
			fmt.Printf("| %s | | %.1f | |\n", two.Name, two.Time)
		}
	}
	return nil
}
