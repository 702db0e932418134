// Command compare times xigua and other frameworks in turn, and prints the results as Markdown.
// Run it in a clone of xigua, on an idle machine:
//
//	go run ./bench/compare -chart ratios.svg
//	go run ./bench/compare -only train,sweep -peers jax -shapes 10
//	go run ./bench/compare -shape 64,100,10/32/relu/adam/32 -profile
//
// It installs the Python peers with micromamba, in the user's cache directory, and builds the Go
// peers from bench/gopeers. To use fewer cores, run it under taskset. GODEBUG=cpu.avx512f=off lowers
// xigua's tier but not that of the Python peers, so pair it with -peers none.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/bench"
)

type options struct {
	parts, peers []string
	shapes       int
	seed         uint64
	shape        *bench.Workload
	profile      bool
	chart        string
}

func main() {
	log.SetFlags(0)
	o, err := parseFlags(os.Args[1:])
	if err == nil {
		err = run(context.Background(), o, os.Stdout)
	}
	if err != nil {
		log.Fatal("compare: ", err)
	}
}

func parseFlags(arguments []string) (options, error) {
	o := options{parts: []string{"train", "deep", "large", "memory", "predict", "sweep", "figures"}}
	for _, p := range allPeers {
		o.peers = append(o.peers, p.key)
	}
	flags := flag.NewFlagSet("compare", flag.ExitOnError)
	parts := flags.String("only", strings.Join(o.parts, ","), "the `parts` to run")
	peers := flags.String("peers", strings.Join(o.peers, ","), "the `peers` to run, or none")
	shape := flags.String("shape", "", "time only this `workload`, against JAX, and PyTorch if it is not dense: a standard one, or sizes/batch/activation/optimizer/bits")
	flags.BoolVar(&o.profile, "profile", false, "with -shape, also print the time of each stage of the step")
	flags.IntVar(&o.shapes, "shapes", 30, "how many shapes the sweep draws")
	flags.Uint64Var(&o.seed, "seed", 0, "repeat the sweep that printed this seed")
	flags.StringVar(&o.chart, "chart", "", "write a bar chart of the ratios to this SVG `file`")
	err := errors.Join(flags.Parse(arguments), narrow(&o.parts, *parts), narrow(&o.peers, *peers))
	if o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1e6)
	}
	switch {
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("%q is not a flag; see -help", flags.Arg(0))
	case o.shapes < 1:
		err = fmt.Errorf("the sweep needs at least 1 shape, not %d", o.shapes)
	case *shape != "":
		o.parts, o.shape = []string{"shape"}, new(bench.Workload)
		*o.shape, err = bench.ParseWorkload(*shape)
	case o.profile:
		err = errors.New("-profile needs -shape")
	}
	return o, err
}

// narrow keeps those of the choices that a comma-separated list names.
func narrow(choices *[]string, list string) error {
	chosen := strings.Split(list, ",")
	for _, name := range chosen {
		if name != "none" && !slices.Contains(*choices, name) {
			return fmt.Errorf("%q is not one of %s", name, strings.Join(*choices, ", "))
		}
	}
	*choices = slices.DeleteFunc(*choices, func(name string) bool { return !slices.Contains(chosen, name) })
	return nil
}

// peersOf returns the chosen peers that a part runs.
func (o options) peersOf(part string) []peer {
	return slices.DeleteFunc(slices.Clone(allPeers), func(p peer) bool {
		isDeep := p.key == "jax" || p.key == "torch"
		takesPart := map[string]bool{"train": !p.predicts, "deep": isDeep, "large": isDeep, "memory": p.key == "torch", "predict": p.predicts, "sweep": p.key == "jax", "shape": p.key == "jax" || p.key == "torch" && o.shape != nil && o.shape.IsDeep()}
		return !takesPart[part] || !slices.Contains(o.peers, p.key)
	})
}
