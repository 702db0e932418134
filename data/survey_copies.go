package data

import (
	"cmp"
	"context"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

// A large table is searched for copies in its most varied columns only.
const minCopyColumns, copyCells = 16, 2_000_000

// findCopies returns [Survey.Originals]. It reads all rows only if the sample has copies.
func findCopies(ctx context.Context, inputs *Table, sample []sampledColumn, r response) ([]int, error) {
	sample = slices.DeleteFunc(slices.Clone(sample), func(c sampledColumn) bool { return c.LeftOut != "" || c.isUnique() })
	if len(sample) == 0 {
		return nil, nil
	}
	slices.SortStableFunc(sample, func(a, b sampledColumn) int { return cmp.Compare(b.Factor.Levels, a.Factor.Levels) })
	sample = sample[:min(len(sample), max(minCopyColumns, copyCells/inputs.rows))]
	share := float64(len(sample[0].Codes)) / float64(inputs.rows)
	likeness, copies, found := r.likenessOfCopies(sample, share)
	if !found {
		return nil, nil
	}
	if len(copies.Codes) < inputs.rows {
		var features []screen.Feature
		for _, c := range sample {
			own, err := inputs.Fetch(ctx, nil, c.Name)
			if err != nil {
				return nil, err
			}
			cells, _ := own.Named(c.Name)
			if f := newSampledColumn(cells, true).Feature; f.Codes != nil {
				f.Values = nil // which take memory, and are not compared
				features = append(features, f)
			}
		}
		if features == nil {
			return nil, nil
		}
		copies = screen.Copies(features)[likeness]
	}
	originals := make([]int, len(copies.Codes))
	for row, code := range copies.Codes {
		originals[row] = int(code)
	}
	return originals, nil
}

// likenessOfCopies returns the loosest likeness by which rows are copies. Rows that are only alike, and share a
// name that no others have, are rather the visits of one patient. So are rows that hold nothing but such names.
func (r response) likenessOfCopies(sample []sampledColumn, share float64) (screen.Likeness, screen.Factor, bool) {
	byLikeness := screen.Copies(featuresOf(sample))
	exact := byLikeness[screen.Equal]
	for _, likeness := range []screen.Likeness{screen.AllButOne, screen.Near} {
		copies := byLikeness[likeness]
		if copies.Levels < exact.Levels && r.isCopiedWith(copies, share) && countNames(sample, copies) == 0 {
			return likeness, copies, true
		}
	}
	hasText := slices.ContainsFunc(sample, func(c sampledColumn) bool { return c.Kind == Text })
	return screen.Equal, exact, r.isCopiedWith(exact, share) && (!hasText || countNames(sample, exact) < len(sample))
}

// countNames counts the columns of texts or whole numbers that have about one value for each set of rows.
func countNames(columns []sampledColumn, sets screen.Factor) (count int) {
	for _, c := range columns {
		if (c.Kind == Text || areWhole(c.Values)) && 10*c.Factor.Levels > 9*sets.Levels && screen.Nests(sets, c.Factor) {
			count++
		}
	}
	return count
}

// isCopiedWith reports whether rows with like inputs are enough to move a score, and mostly have like
// targets. If they do not, they are separate cases of one kind. The rows are a share of the table.
func (r response) isCopiedWith(copies screen.Factor, share float64) bool {
	const minOriginalsPerClass = 5 // fewer are the classes themselves
	rows := len(copies.Codes)
	count := rows - copies.Levels
	if float64(count) < max(3, share*float64(rows)/100) || r.isClasses && copies.Levels < minOriginalsPerClass*r.first.Levels {
		return false
	}
	var originals []int
	alike := 0
	for row, code := range copies.Codes {
		if int(code) == len(originals) {
			originals = append(originals, row)
			continue
		}
		difference := r.first.Ranks[row] - r.first.Ranks[originals[code]]
		if difference == 0 || !r.isClasses && max(difference, -difference) < 0.03 {
			alike++
		}
	}
	return 4*alike >= 3*count
}
