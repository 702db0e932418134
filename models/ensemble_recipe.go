package models

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
)

// The recipe. What depends on the table depends on its size alone.
const (
	memberBeta2 = 0.99
	// rampGain keeps the many ramps of a column from outweighing the column itself.
	rampGain = 0.5
	// gateGain lets a gate move that many times faster than a weight.
	gateGain = 15

	maxBins  = 32
	maxRamps = 512 // a wide table gets fewer bins
	// narrowestBin, in the units of the scaled inputs, keeps a ramp from magnifying rounding.
	narrowestBin = 1e-3
	edgeRows     = 20_000
)

// variant is a kind of member. They err differently, so their mean gains.
type variant struct {
	name string
	Member
	init                 graph.Init
	rate, decay, dropout float64
	isUsual              bool // it gets votes before any evidence
}

var allVariants = []variant{
	// For few or noisy rows.
	{name: "linear", init: layers.Uniform(-0.01, 0.01), rate: 0.05, decay: 0.01},
	// For many columns of which few matter.
	{name: "gated", Member: Member{Hidden: []int{128, 128}, Activation: GELU, Gated: true}, init: layers.He, rate: 0.005, decay: 0.5},
	// For columns that act together.
	{name: "smooth", Member: Member{Hidden: []int{128, 128}, Activation: GELU}, init: layers.He, rate: 0.005, decay: 0.5, isUsual: true},
	// For thresholds and fine detail in single columns.
	{name: "ramp", Member: Member{Hidden: []int{128, 128}, Activation: ReLU, Ramps: true}, init: layers.LeCun, rate: 0.003, decay: 0.3, dropout: 0.1, isUsual: true},
}

// variantsFor leaves out the gates where the rows are too few to tell which columns matter.
func variantsFor(rows int) []variant {
	return slices.DeleteFunc(slices.Clone(allVariants), func(v variant) bool { return v.Gated && rows <= 1_000 })
}

// decayFor is a variant's weight decay. Many rows need less of it.
func (v variant) decayFor(rows int) float64 { return v.decay * min(1, math.Sqrt(10_000/float64(rows))) }

// smoothingFor keeps a model from being surer than so many rows allow.
func smoothingFor(rows int) float64 { return min(0.1, 2/float64(rows)) }

// membersFor is the number of members with hidden layers. There may be a linear one too.
func membersFor(rows int) int {
	switch {
	case rows <= 1_000:
		return 8
	case rows <= 10_000:
		return 4
	}
	return 2
}

func memberBatch(rows int) int {
	batch := 32
	for batch < 256 && rows > 40*batch {
		batch *= 2
	}
	steps := (rows-1)/batch + 1
	return (rows-1)/steps + 1 // a last batch of a few rows would shake the weights
}

// memberEpochs gives a small table 1,000 steps, and a large one work that grows with the root of its rows.
func memberEpochs(rows int) int {
	steps := (rows-1)/memberBatch(rows) + 1
	return max(1000/steps, min(100, int(4600/math.Sqrt(float64(rows)))), 4)
}

// edgesOf returns quantiles of each input that has more than two values, or nil if there is none.
func edgesOf(x data.Matrix[float32], rows []int) [][]float64 {
	sample, values := data.Sample(rows, edgeRows), make([]float64, min(len(rows), edgeRows))
	sorted := func(column int) []float64 {
		for i, row := range sample {
			values[i] = float64(x.Row(row)[column])
		}
		slices.Sort(values)
		return values
	}
	var graded []int
	for column := range x.Cols {
		if hasThreeValues(x, sample, column) {
			graded = append(graded, column)
		}
	}
	bins := min(maxBins, max(4, int(math.Sqrt(float64(len(rows)))/4)), maxRamps/max(len(graded), 1))
	edges, found := make([][]float64, x.Cols), false
	for i := 0; i < len(graded) && bins > 1; i++ {
		if own := quantiles(sorted(graded[i]), bins); len(own) > 2 {
			edges[graded[i]], found = own, true
		}
	}
	if !found {
		return nil
	}
	return edges
}

func hasThreeValues(x data.Matrix[float32], rows []int, column int) bool {
	first := x.Row(rows[0])[column]
	second := first
	return slices.ContainsFunc(rows, func(row int) bool {
		value := x.Row(row)[column]
		if second == first {
			second = value
		}
		return value != first && value != second
	})
}

func quantiles(sorted []float64, bins int) (edges []float64) {
	for i := range bins + 1 {
		edge := sorted[((len(sorted)-1)*i+bins/2)/bins]
		if edges == nil || edge-edges[len(edges)-1] >= narrowestBin {
			edges = append(edges, edge)
		}
	}
	return edges
}
