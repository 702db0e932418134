package data

import (
	"cmp"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/screen"
)

const (
	// minCodes is the fewest values that a network cannot tell apart well enough as numbers.
	minCodes = 7
	// maxCoded is the most columns of numbers that also get an input for each value.
	maxCoded = 8
	// minGroups is the fewest values of a column that may get new ones, as patients do and weekdays do not.
	minGroups = 10
	// minGroupShare is the least of the unexplained variance that groups or times must hold to move a score.
	minGroupShare = 0.05
)

// columnTests holds each column against what an additive model of the others leaves unexplained.
type columnTests struct {
	response
	used, leftOut []sampledColumn
	found         []finding // for each of used
	model         *screen.Additive
}

// testColumns fills in the findings, the group and the time.
func (s *Survey) testColumns(columns []sampledColumn, r response) {
	t := &columnTests{response: r}
	for _, c := range columns {
		switch {
		case c.LeftOut != "":
			t.leftOut = append(t.leftOut, c)
		case t.isClasses && len(c.Codes) >= minRowsToTest && c.isUnique() && isInOrder(c.Values) && t.followsTheTarget(c, columns):
			s.findings[c.Name] = finding{followsClasses: true}
		default:
			t.used = append(t.used, c)
		}
	}
	t.fit()
	t.takeBackCounter(columns)
	t.findSpellings()
	t.findCodes()
	t.findTimesAndIDs()
	for i, c := range t.used {
		s.findings[c.Name] = t.found[i]
	}
	s.Group, s.Time = t.likeliestGroup(), t.likeliestTime()
	s.IsSeries = s.Time == "" && t.isSeries()
}

func (t *columnTests) fit() {
	features := make([]screen.Feature, len(t.used))
	for i, c := range t.used {
		features[i] = c.Feature
	}
	t.model, t.found = screen.NewAdditive(features, t.columns), make([]finding, len(t.used))
}

func (t *columnTests) isSignificant(e screen.Effect) bool { return e.Significant(t.model.Tests()) }

func (c sampledColumn) isUnique() bool {
	return c.Kind == Number && !c.asIs && numberingOf(c.cells, c.Values).isUnique
}

// followsTheTarget reports whether numbers could have been given out in a file that was sorted by the target. They
// then look like a feature that decides it. So they are taken for IDs only if another column tells the target too,
// and none follows them within a class.
func (t *columnTests) followsTheTarget(c sampledColumn, all []sampledColumn) bool {
	order := allRows(len(c.Codes))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(c.Codes[a], c.Codes[b]) })
	if !t.isSortedIn(order) {
		return false
	}
	within, isTold := screen.Within(t.first.Factor, c.Score()), false
	for _, other := range all {
		if other.Name == c.Name || other.LeftOut != "" {
			continue
		}
		if t.isClasses && screen.Trend(other.Feature, [][]float64{within}).Significant(len(all)) {
			return false
		}
		isTold = isTold || screen.EffectOf(other.Bins(8), t.columns...).Significant(len(all))
	}
	return isTold
}

// takeBackCounter uses a column that looks like a counter, if it explains most of what the others leave: as the days
// of a year may do by a trend, or a rank, in rows that are not in its order, in any way.
func (t *columnTests) takeBackCounter(all []sampledColumn) {
	const minShare = 0.5
	i := slices.IndexFunc(t.leftOut, func(c sampledColumn) bool {
		switch {
		case c.LeftOut != reasonCounter || c.cells.storage.IsRowLabels || len(c.Codes) < minRowsToTest:
			return false
		case isInOrder(c.Values):
			return !t.isClasses && !t.sortsTheFile() && screen.Trend(c.Feature, t.model.Residuals()).Share > minShare
		}
		return screen.EffectOf(c.Bins(16), t.model.Residuals()...).Share > minShare && !t.followsTheTarget(c, all)
	})
	if i < 0 {
		return
	}
	t.used = append(t.used, t.leftOut[i])
	t.leftOut = slices.Delete(t.leftOut, i, i+1)
	t.fit()
	t.found[len(t.used)-1].isFeature = true
}

func (t *columnTests) findSpellings() {
	for i, c := range t.used {
		if c.Kind == Date || 2*c.Factor.Levels > len(c.Codes) {
			continue
		}
		if spellings := c.spellings(); spellings.Levels > c.Factor.Levels {
			effect := t.model.Nested(i, spellings, c.Factor)
			t.found[i].spellingsDiffer = t.isSignificant(effect) && (c.Kind == Text || effect.Share > minGroupShare && spellings.Levels <= defaultMaxLevels)
		}
	}
}

// findCodes takes the roughest column first, since a shop's size looks as rough as its number until that is known.
func (t *columnTests) findCodes() {
	var candidates []int
	for i, c := range t.used {
		if c.Kind == Number && !c.asIs && c.Factor.Levels >= minCodes && c.Factor.Levels < len(c.Codes) && c.mayBeCodes() {
			candidates = append(candidates, i)
		}
	}
	for range maxCoded {
		shares := map[int]float64{}
		for _, i := range candidates {
			if effect := t.model.Roughness(i); t.isSignificant(effect) && effect.Share > t.used[i].minRoughness() {
				shares[i] = effect.Share
			}
		}
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return shares[i] == 0 })
		if len(candidates) == 0 {
			return
		}
		slices.SortStableFunc(candidates, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
		i := candidates[0]
		values, isOrdered := t.used[i].Factor.Levels, t.model.NeighboursAlike(i)
		t.found[i].isRough = areWhole(t.used[i].Values) && (values > maxAutoClasses || !isOrdered)
		t.found[i].isUnordered = values >= minGroups && !isOrdered
		t.model.AsCategories(i)
		candidates = candidates[1:]
	}
}

// mayBeCodes admits fractions, such as the 250.1 of a diagnosis, only if each has many rows.
func (c sampledColumn) mayBeCodes() bool {
	return areWhole(c.Values) || c.Factor.Levels >= minGroups && 5*c.Factor.Levels <= len(c.Codes)
}

// minRoughness asks more of fractions, and of a column with few values, through which a network can draw a curve.
func (c sampledColumn) minRoughness() float64 {
	switch {
	case !areWhole(c.Values):
		return 0.3
	case c.Factor.Levels <= maxAutoClasses:
		return 0.15
	}
	return 0.04
}

func (t *columnTests) findTimesAndIDs() {
	for i, c := range t.used {
		if c.Kind != Number {
			continue
		}
		t.found[i].isUnixTime = t.isUnixTime(i)
		if len(c.Codes) >= minRowsToTest && c.isUnique() && !t.found[i].isFeature {
			t.found[i].isIdle = t.model.IsIdle(i) && (isInOrder(c.Values) || !t.model.FollowsAnother(i))
		}
	}
}

// isUnixTime tells times from other numbers of their size: they are whole minutes, or recent and in order, or the
// target follows their hour, weekday or month.
func (t *columnTests) isUnixTime(i int) bool {
	c := t.used[i]
	perSecond := timestampOf(c.Values).PerSecond()
	if perSecond == 0 || areFew(c.Values) {
		return false
	}
	hasAny := func(test func(seconds float64) bool) bool {
		return slices.ContainsFunc(c.Values, func(v float64) bool { return test(v / perSecond) })
	}
	const year2000, year2040 = 946_684_800, 2_208_988_800
	switch {
	case !hasAny(func(s float64) bool { return math.Mod(s, 60) > 0 }):
		return true
	case t.found[i].isRough:
		return false
	case isInOrder(c.Values) && !hasAny(func(s float64) bool { return s < year2000 || s > year2040 }):
		return true
	}
	for _, cycle := range []struct{ days, parts float64 }{{day, 12}, {week, 7}, {year, 12}} {
		parts := screen.NewFactor(len(c.Values), func(row int) int {
			if math.IsNaN(c.Values[row]) {
				return notFound
			}
			return int(math.Mod(c.Values[row]/perSecond/secondsPerDay/cycle.days, 1) * cycle.parts)
		})
		if t.isSignificant(t.model.Effect(i, parts)) {
			return true
		}
	}
	return false
}
