package models

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

const (
	giveawayRows  = 4000
	giveawayCells = 2_000_000 // a very wide table is judged on fewer rows
	// giveawayRest is the most of a target's variation that such a column leaves unexplained.
	giveawayRest = 0.05
)

// giveaways lists the columns that tell a target almost exactly on their own. With the rows sorted
// by such a column, neighbours have about as equal targets as if they were sorted by the target.
func giveaways[T data.Float](d *draft, x, y data.Matrix[T]) (names []string, err error) {
	e := d.model.Inputs
	used := len(e.Names())
	if used < 2 { // a lone input is meant to tell the target
		return nil, nil
	}
	rows := data.Sample(rowRange(0, d.len()), min(giveawayRows, max(giveawayCells/used, 100)))
	// The order of the file must not break ties, since it may be that of the target.
	rand.New(rand.NewPCG(0, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	x, inputErr := gather(d.share, x, rows)
	y, targetErr := gather(d.share, y, rows)
	if err := cmp.Or(inputErr, targetErr); err != nil {
		return nil, err
	}
	targets := leakTargets(y, pick(d.classes, rows))
	first := 0
	for _, column := range e.Columns {
		if width := column.Width(); width > 0 && column.Kind != data.Image {
			order := sortedBy(len(rows), func(i int) []T { return x.Row(i)[first:][:width] })
			if slices.ContainsFunc(targets, func(t leakTarget) bool { return t.unexplained(order) < giveawayRest }) {
				names = append(names, column.Name)
			}
		}
		first += column.Width()
	}
	return names, nil
}

func sortedBy[T data.Float](count int, key func(i int) []T) []int {
	order := rowRange(0, count)
	slices.SortFunc(order, func(a, b int) int {
		if byKey := slices.Compare(key(a), key(b)); byKey != 0 {
			return byKey
		}
		return a - b
	})
	return order
}

// leakTarget is a quantity, or the index of a class, in each row of a sample.
type leakTarget struct {
	values       []float64
	isClass      bool
	least, usual float64 // the jumps in the best order, and in a random one
}

// leakTargets is given the sample's encoded targets and, unless those are quantities, its classes.
func leakTargets[T data.Float](y data.Matrix[T], classes []int) (targets []leakTarget) {
	add := func(isClass bool, value func(row int) float64) {
		t := leakTarget{values: make([]float64, y.Rows), isClass: isClass}
		for row := range y.Rows {
			t.values[row] = value(row)
		}
		t.least, t.usual = t.jumps(sortedBy(y.Rows, func(i int) []float64 { return t.values[i : i+1] })), t.jumps(rowRange(0, y.Rows))
		if t.usual-t.least >= 7 { // in a handful of rows a column can match by luck
			targets = append(targets, t)
		}
	}
	if classes != nil {
		add(true, func(row int) float64 { return float64(classes[row]) })
		return targets
	}
	for i := range y.Cols {
		add(false, func(row int) float64 { return float64(y.Row(row)[i]) })
	}
	return targets
}

// jumps adds up how much the target differs from each row to the next.
func (t leakTarget) jumps(order []int) (sum float64) {
	for i := 1; i < len(order); i++ {
		if d := t.values[order[i]] - t.values[order[i-1]]; !t.isClass {
			sum += d * d / 4
		} else if d != 0 {
			sum++
		}
	}
	return sum
}

func (t leakTarget) unexplained(order []int) float64 {
	return (t.jumps(order) - t.least) / (t.usual - t.least)
}
