package data

import (
	"maps"
	"math"
	"slices"
)

const maxUnits = 40

// unitTally is what the texts of a column hold.
type unitTally struct {
	cells, distinct map[string]int       // by unit
	sizes           map[string][]float64 // some numbers in each
	numbers         []string
	words, clocks   int // different texts
	wordCells       int
}

func tallyUnits(column *Column) unitTally {
	t := unitTally{cells: map[string]int{}, distinct: map[string]int{}, sizes: map[string][]float64{}}
	counts := column.counts()
	for code, level := range column.levels {
		if counts[code] == 0 || isMissingNumber(level) {
			continue
		}
		m, ok := parseMeasure(level)
		if !ok {
			t.words++
			t.wordCells += counts[code]
			if column.kind == Text && t.words > 100+len(t.numbers) { // it is plain text
				return unitTally{}
			}
			continue
		}
		t.cells[m.unit] += counts[code]
		t.distinct[m.unit]++
		t.numbers = append(t.numbers, m.number)
		if m.isClock {
			t.clocks++
		}
		if size, err := column.readMeasure(m, column.mark()); err == nil && size != 0 && len(t.sizes[m.unit]) < quantileRows {
			t.sizes[m.unit] = append(t.sizes[m.unit], math.Abs(size))
		}
	}
	return t
}

// units lists the units, the commonest first. A word that follows only a number or two, as in 5more, is none.
func (t *unitTally) units() (names []string) {
	for _, name := range slices.SortedFunc(maps.Keys(t.cells), commonestFirst(t.cells)) {
		converts := len(names) > 0 && names[0] != "" && conversion(name, names[0]) > 0
		if name == symbolOf(name) || converts || t.distinct[name] > 2 {
			names = append(names, name)
		} else {
			t.words += t.distinct[name]
			t.wordCells += t.cells[name]
		}
	}
	return names
}

// fitUnits finds the units of a column's numbers. Text is taken for numbers if it has units and varies as
// measurements do: a few values such as 2WD and 4WD are better off as categories.
func (c *InputColumn) fitUnits(column *Column) {
	if column.codes == nil {
		c.Units = []Unit{{"", 1}}
		c.fitMark(column, column.mayBeGrouped())
		return
	}
	t := tallyUnits(column)
	names := t.units()
	var units []Unit
	var cells, distinct int
	isMixed := false
	for _, name := range names {
		factor, isGuess := t.factor(name, units)
		units, isMixed = append(units, Unit{name, factor}), isMixed || isGuess
		cells, distinct = cells+t.cells[name], distinct+t.distinct[name]
	}
	if c.Kind == Text {
		varies := distinct > maxAutoClasses && distinct > 4*len(units) && 10*t.words <= max(distinct, 30) && t.wordCells < cells
		isClean := t.words == 0 && !isMixed && (distinct >= minRowsToJudge || t.clocks > 2)
		if len(names) == 0 || len(names) == 1 && names[0] == "" || len(units) > maxUnits || !varies && !isClean {
			return
		}
		c.Kind, c.Lenient = Number, t.words > 0
	}
	c.Units, c.MixedUnits = units, isMixed
	if units == nil {
		c.Units = []Unit{{"", 1}}
	}
	c.fitMark(column, t.numbers)
	if t.clocks > 0 && t.clocks == distinct {
		day := conversion("d", units[0].Name)
		c.Periods = []float64{day, day / 2, day / 3}
	}
}

// mayBeGrouped returns the texts of some plain numbers, or none if one of them could have no mark between thousands.
func (c *Column) mayBeGrouped() (texts []string) {
	const enough = 500
	if c.compact == nil {
		return nil
	}
	var rows []int
	hasMark := false
	for row := 0; row < c.rows; row += 1 + c.rows/enough {
		number := c.compact.at(row)
		if number.decimals() != 0 && number.decimals() != 3 || math.Abs(number.value()) >= 1000 {
			return nil
		}
		rows, hasMark = append(rows, row), hasMark || number.decimals() > 0
	}
	for i := 0; i < len(rows) && hasMark; i++ {
		texts = append(texts, c.Text(rows[i]))
	}
	return texts
}

// factor returns the Factor of a unit that comes after others, and whether that is only a guess.
func (t *unitTally) factor(name string, others []Unit) (factor float64, isGuess bool) {
	for _, other := range others {
		if rate := conversion(name, other.Name); rate > 0 {
			return rate * t.asMinutes(name) / t.asMinutes(other.Name) * other.Factor, false
		}
	}
	if len(others) == 0 || name == "" || len(others) == 1 && others[0].Name == "" { // $5 among 5 is only a way to write it
		return 1, false
	}
	return t.typical(others[0].Name) / t.typical(name), true
}

// asMinutes returns 1/60 for the unit of 59:30 if it stands beside 1:02:03, and so is minutes and seconds. Otherwise it returns 1.
func (t *unitTally) asMinutes(name string) float64 {
	if name == twoFields && t.cells[seconds] > 0 && 3600*t.typical(twoFields) > 10*t.typical(seconds) {
		return 1.0 / 60
	}
	return 1
}

func (t *unitTally) typical(name string) float64 {
	if len(t.sizes[name]) == 0 {
		return 1
	}
	return quantile(slices.Sorted(slices.Values(t.sizes[name])), 0.5)
}
