package models

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// tameTargets draws far outliers of the quantities in, for learning only. One typo would otherwise
// take up nearly all of the squared error.
func (j *job) tameTargets(trained []int) (tamed []*data.Column, warnings []string) {
	tamed = slices.Clone(j.targets)
	for i := 0; i < len(tamed) && !j.blank.classifies(); i++ {
		values, _ := tamed[i].Floats() // newJob has read them
		sorted := pick(values, data.Sample(trained, 100_000))
		slices.Sort(sorted)
		tail := len(sorted)/100 + 1
		if len(sorted) < 20 || sorted[tail] == sorted[len(sorted)-1-tail] {
			continue
		}
		low, high := sorted[tail], sorted[len(sorted)-1-tail]
		low, high = low-3*(high-low), high+3*(high-low)
		if row := slices.IndexFunc(values, func(v float64) bool { return v < low || v > high }); row >= 0 {
			warnings = append(warnings, fmt.Sprintf("the target %q has values far from all others, such as %s in row %d. They were learned as if they lay between %.4g and %.4g, but are scored as they are",
				tamed[i].Name(), tamed[i].Text(row), j.inputs.Origin(row)+1, low, high))
			values = slices.Clone(values)
			for row, v := range values {
				values[row] = min(max(v, low), high)
			}
			tamed[i] = data.Numbers(tamed[i].Name(), values)
		}
	}
	return tamed, warnings
}

// skewWarnings names the positive quantities whose few largest values decide the squared error.
func (j *job) skewWarnings() (warnings []string) {
	for i := 0; i < len(j.targets) && !j.blank.classifies(); i++ {
		values, _ := j.targets[i].Floats()
		sorted := pick(values, data.Sample(rowRange(0, len(values)), 10_000))
		slices.Sort(sorted)
		if median, top := sorted[len(sorted)/2], sorted[(len(sorted)-1)*95/100]; sorted[0] > 0 && top > 15*median {
			warnings = append(warnings, fmt.Sprintf("the target %q is very skewed: half of it is below %.4g, and a twentieth above %.4g. Its logarithm may be a better target", j.targets[i].Name(), median, top))
		}
	}
	return warnings
}

// copyWarnings counts rows that repeat another in every input and target, if those are many.
func copyWarnings[T data.Float](d *draft, x, y data.Matrix[T]) ([]string, error) {
	measured := 0
	for _, column := range d.model.Inputs.Columns {
		if column.LeftOut == "" && column.Kind != data.Text && (column.Max-column.Min > 20 || column.Max != math.Trunc(column.Max)) {
			measured++
		}
	}
	if measured < 2 || d.by != AtRandom { // rows of a few categories and counts repeat by chance
		return nil, nil
	}
	hashes := data.NewMatrix[float64](x.Rows, 1)
	for row := range x.Rows {
		var hash uint64
		for _, values := range [][]T{x.Row(row), y.Row(row)} {
			for _, v := range values {
				hash = bits.RotateLeft64(hash^math.Float64bits(float64(v)), 31)*0x9e3779b97f4a7c15 + 1
			}
		}
		hashes.Values[row] = float64(hash >> 11) // which a float64 holds exactly
	}
	hashes, err := gather(d.share, hashes, rowRange(0, d.len()))
	slices.Sort(hashes.Values)
	if copies := d.len() - len(slices.Compact(hashes.Values)); 10*copies >= d.len() {
		return []string{fmt.Sprintf("%d of the %d rows are exact copies of others. If that is by mistake, the held-out scores are too good, since a copy of a held-out row may have been learned", copies, d.len())}, err
	}
	return nil, err
}
