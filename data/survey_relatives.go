package data

import (
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

// A group may show only in the other inputs. It must then hold minFingerprint of their variance, with minGroupRows on average.
const minFingerprint, minGroupRows = 0.12, 3

// likeliestGroup returns the column whose rows have most in common beyond what the other columns explain.
func (t *columnTests) likeliestGroup() (name string) {
	most := minGroupShare
	consider := func(c sampledColumn, effect screen.Effect) {
		if t.isSignificant(effect) && effect.Share > most {
			name, most = c.Name, effect.Share
		}
	}
	for i, c := range t.used {
		if found := t.found[i]; c.Factor.Levels >= minGroups && (c.Kind == Text || found.isUnordered && !found.isUnixTime) {
			consider(c, t.model.Effect(i, c.Factor))
		}
	}
	for _, c := range t.leftOut {
		if c.Kind == Text {
			consider(c, screen.EffectOf(c.Factor, t.model.Residuals()...))
		}
	}
	if name != "" {
		return name
	}
	// Each speaker may say every word, and still be easier to follow for having been heard.
	most = minFingerprint
	for i, c := range t.used {
		if c.Factor.Levels >= minGroups && minGroupRows*c.Factor.Levels <= len(c.Codes) && (c.Kind == Text || c.Kind == Number && areWhole(c.Values)) {
			consider(c, t.model.Fingerprint(i))
		}
	}
	return name
}

// likeliestTime returns the dates along which the target drifts most. Without any, it takes numbers that rise
// through the file in even steps, such as weeks.
func (t *columnTests) likeliestTime() (name string) {
	const periods = 32
	most := minGroupShare / 2
	for i, c := range t.used {
		if (c.Kind == Date || t.found[i].isUnixTime) && c.Factor.Levels >= minRowsToJudge {
			for _, bins := range []int{periods, max(len(c.Codes)/8, periods)} {
				if effect := t.model.Effect(i, c.Bins(bins)); effect.Significant(1) && effect.Share > most {
					name, most = c.Name, effect.Share
				}
			}
		}
	}
	if name != "" || t.sortsTheFile() {
		return name
	}
	drifts := func(e screen.Effect) bool { return t.isSignificant(e) && e.Share > minGroupShare }
	for i, c := range t.used {
		if c.countsSteps() && !t.found[i].isUnordered && drifts(t.model.Effect(i, c.Bins(periods))) {
			return c.Name
		}
	}
	return ""
}

// countsSteps reports whether numbers run through the file in order, mostly by one step.
func (c sampledColumn) countsSteps() bool {
	if c.Kind != Number || c.Factor.Levels < minGroups || !isInOrder(c.Values) {
		return false
	}
	var steps []float64
	for i, v := range c.Values[1:] {
		if step := math.Abs(v - c.Values[i]); step > 0 {
			steps = append(steps, step)
		}
	}
	slices.Sort(steps)
	if len(steps) > 0 && quantile(steps, 0.85) < 1.2*quantile(steps, 0.15) {
		return true
	}
	// A sample skips rows, but a clock still keeps pace with them.
	first, last, middle := 0, len(c.Values)-1, len(c.Values)/2
	pace := func(to int) float64 {
		return (c.Values[to] - c.Values[first]) / float64(c.cells.originalRow(to)-c.cells.originalRow(first))
	}
	return math.Abs(pace(middle)/pace(last)-1) < 1e-3 && math.Abs(pace(middle/2)/pace(last)-1) < 1e-3
}

// isSeries reports whether the target and most inputs change little from row to row, as the readings of sensors do.
func (t *columnTests) isSeries() bool {
	const minPersistence = 0.9
	if len(t.first.Codes) < minRowsToTest || t.sortsTheFile() || screen.Persistence(t.columns[0]) < 0.8 {
		return false
	}
	slow, others := divide(len(t.used), func(i int) bool { return screen.Persistence(t.used[i].Score()) > minPersistence })
	return len(slow) > 0 && len(slow) >= len(others)
}
