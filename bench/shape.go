package bench

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// denseOptimizers are those that every peer has.
var denseOptimizers = []string{"adam", "adamw", "momentum", "sgd"}

// RandomWorkload draws a classifier of 1 to 6 layers, with widths from 3 to 2,000 and a batch of
// 1 to 1,024, all log-uniformly. Its name is what [ParseWorkload] reads.
func RandomWorkload(random *rand.Rand) Workload {
	between := func(low, high float64) int { return int(low * math.Pow((high+1)/low, random.Float64())) }
	oneOf := func(names ...string) string { return names[random.IntN(len(names))] }
	w := Workload{
		Sizes: make([]int, between(1, 6)+1), Batch: between(1, 1024), Loss: "softmax",
		Activation: oneOf(names(activations)...), Optimizer: oneOf(denseOptimizers...), Precision: oneOf("float32", "float64"),
	}
	widths := make([]string, len(w.Sizes))
	for i := range w.Sizes {
		w.Sizes[i] = between(3, 2000)
		widths[i] = strconv.Itoa(w.Sizes[i])
	}
	w.Name = fmt.Sprintf("%s/%d/%s/%s/%d", strings.Join(widths, ","), w.Batch, w.Activation, w.Optimizer, w.bits())
	return w
}

// ParseWorkload reads the name of a standard workload, or a classifier's
// sizes/batch/activation/optimizer/bits, such as 64,100,10/32/relu/adam/32.
func ParseWorkload(text string) (Workload, error) {
	named := slices.Concat(Workloads, DeepWorkloads, LargeWorkloads)
	if i := slices.IndexFunc(named, func(w Workload) bool { return w.Name == text }); i >= 0 {
		return named[i], nil
	}
	fields := strings.Split(text, "/")
	if len(fields) != 5 {
		return Workload{}, fmt.Errorf("%q is no standard workload, nor sizes/batch/activation/optimizer/bits like 64,100,10/32/relu/adam/32", text)
	}
	var counts []int
	for _, field := range append(strings.Split(fields[0], ","), fields[1]) {
		count, err := strconv.ParseUint(field, 10, 16)
		if err != nil || count == 0 {
			return Workload{}, fmt.Errorf("in %s, %q is not a whole number from 1 to %d", text, field, math.MaxUint16)
		}
		counts = append(counts, int(count))
	}
	last := len(counts) - 1
	w := Workload{text, counts[:last], counts[last], fields[2], "softmax", fields[3], "float" + fields[4]}
	switch {
	case len(w.Sizes) < 2:
		return Workload{}, fmt.Errorf("%s needs at least two sizes: inputs and outputs", text)
	case activations[w.Activation] == nil:
		return Workload{}, fmt.Errorf("the activation %q is not one of %q", w.Activation, names(activations))
	case !slices.Contains(denseOptimizers, w.Optimizer):
		return Workload{}, fmt.Errorf("the optimizer %q is not one of %q", w.Optimizer, denseOptimizers)
	case fields[4] != strconv.Itoa(w.bits()):
		return Workload{}, fmt.Errorf("the bits are 32 or 64, not %q", fields[4])
	}
	return w, nil
}

func names[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }
