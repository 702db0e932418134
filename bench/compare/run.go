package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"runtime"
	"strings"

	"github.com/xigua-nn/xigua/bench"
	"github.com/xigua-nn/xigua/graph"
)

// comparison is one run of the command.
type comparison struct {
	options
	out       io.Writer
	processes map[string]*bench.Process // by program
	peak      map[string]float64        // multiply-adds in a microsecond, by precision
	bars      []bar
}

func run(ctx context.Context, o options, out io.Writer) error {
	c := &comparison{options: o, out: out, processes: map[string]*bench.Process{}}
	versions := []string{runtime.Version()}
	for _, part := range o.parts {
		for _, p := range o.peersOf(part) {
			if c.processes[p.program] != nil {
				continue
			}
			if runtime.GOMAXPROCS(0) != runtime.NumCPU() {
				return fmt.Errorf("GOMAXPROCS is %d, but the peers would use all %d cores: choose the cores with taskset", runtime.GOMAXPROCS(0), runtime.NumCPU())
			}
			log.Println("starting", p.program)
			process, err := p.start(ctx)
			if err != nil {
				return err
			}
			defer process.Close()
			c.processes[p.program], versions = process, append(versions, process.Versions)
		}
	}
	c.peak = map[string]float64{"float32": bench.Peak[float32](), "float64": bench.Peak[float64]()}
	machine := fmt.Sprintf("%s, %d cores, tier %s", cpuName(), runtime.GOMAXPROCS(0), graph.Tier())
	fmt.Fprintf(out, "%s; %s.\nMeasured FMA peak: %.0f GFLOP/s in float32, %.0f in float64.\n",
		machine, strings.Join(versions, ", "), 2*c.peak["float32"]/1e3, 2*c.peak["float64"]/1e3)
	parts := map[string]func([]peer) error{"train": c.train, "deep": c.deep, "large": c.large, "predict": c.predict, "sweep": c.sweep, "shape": c.oneShape, "figures": c.figures}
	parts["memory"] = func(peers []peer) error { return c.memory(ctx, peers) }
	for _, part := range o.parts {
		if err := parts[part](o.peersOf(part)); err != nil {
			return err
		}
	}
	if o.chart == "" {
		return nil
	}
	return writeChart(o.chart, machine, c.bars)
}

func cpuName() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if match := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(info); match != nil {
		return string(match[1])
	}
	return runtime.GOARCH
}
