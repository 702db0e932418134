package data

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
)

const (
	maxEffectTargets = 32      // of the targets' columns, those that vary most
	maxEffectValues  = 250_000 // in the table of one column
	effectFolds      = 5
	// priorRows is how many rows of the overall mean are added to each category's own.
	priorRows = 5
)

// Effects encodes a text column that has too many categories to give each an input. A category gives
// how common it is, and how far the mean of each target in its rows lies from the overall mean.
// Any other text gives zeros.
type Effects struct {
	Categories []string  `json:"categories"`
	Width      int       `json:"width"`
	Values     []float32 `json:"values"` // Width for each category

	index nameIndex
}

// UnmarshalJSON reads the table and validates it.
func (e *Effects) UnmarshalJSON(text []byte) error {
	type fields Effects
	if err := json.Unmarshal(text, (*fields)(e)); err != nil {
		return err
	}
	if e.Width < 1 || e.Width > 1+maxEffectTargets || len(e.Values) != e.Width*len(e.Categories) {
		return fmt.Errorf("%d categories cannot have %d effects in rows of %d", len(e.Categories), len(e.Values), e.Width)
	}
	e.index = newNameIndex(e.Categories)
	return checkNames("category", e.Categories)
}

func (e *Effects) width() int {
	if e == nil {
		return 0
	}
	return e.Width
}

// positionOf returns the position of a text among the categories, or notFound.
func (e *Effects) positionOf(text string) int {
	if e == nil {
		return notFound
	}
	return max(notFound, e.index.find(text))
}

// positionsOf returns positionOf for each code.
func (e *Effects) positionsOf(cells dictionary) []int {
	positions := make([]int, len(cells.levels))
	for code, level := range cells.levels {
		positions[code] = e.positionOf(level)
	}
	return positions
}

// FitEffects gives [Effects] to each of e's columns that has more categories than
// levels, learning them from the given rows of t and of the encoded targets, with the rows'
// weights if there are any. It changes e, and returns t encoded for training.
//
// A row's own target must not reach its inputs, so each of the given rows gets the effects of the
// four fifths of them that it is not among. Other rows get what [EncodeInputs] gives from now on.
func FitEffects[T Float](e *InputEncoder, t *Table, targets Matrix[T], rows []int, weights []float64) (Matrix[T], error) {
	if err := cmp.Or(e.Validate(), targets.Validate(), checkWeights(weights, targets.Rows)); err != nil {
		return Matrix[T]{}, err
	}
	columns, err := e.match(t)
	if err != nil {
		return Matrix[T]{}, err
	}
	if rows, err = fittingRows(rows, t.rows); err != nil || targets.Rows != t.rows {
		return Matrix[T]{}, cmp.Or(err, errors.New("the targets need a row for each row of the table"))
	}
	fitted := map[int]*effectSums{}
	for i := range e.Columns {
		if in := &e.Columns[i]; in.LeftOut == "" && in.Categories > len(in.Levels) {
			cells, err := in.categoriesOf(columns[i])
			if err != nil {
				return Matrix[T]{}, err
			}
			fitted[i] = newEffectSums(cells, in.Exact, targets, rows, weights)
			in.Effects = fitted[i].Effects
		}
	}
	x, err := EncodeInputs[T](e, t)
	for i, end := 0, 0; err == nil && i < len(e.Columns); i++ {
		if end += e.Columns[i].Width(); fitted[i] != nil {
			crossFit(fitted[i], x, end-fitted[i].Width)
		}
	}
	return x, err
}

// effectSums is [Effects] in the making.
type effectSums struct {
	*Effects
	used      []targetColumn
	rows      []int
	position  func(row int) int
	fold      []uint8                // of each of rows
	sums      [effectFolds][]float64 // Width for each category: its rows, then their standardised targets
	usualRows float64                // in the category of the average row
}

type targetColumn struct {
	index int
	summary
}

func newEffectSums[T Float](cells dictionary, exact bool, targets Matrix[T], rows []int, weights []float64) *effectSums {
	s := &effectSums{used: mostVaried(targets, rows, weights), rows: rows, fold: make([]uint8, len(rows))}
	tally, width := cells.categories(rows, exact), 1+len(s.used)
	categories := slices.SortedFunc(maps.Keys(tally), commonestFirst(tally))
	categories = categories[:min(len(categories), maxEffectValues/width)]
	s.Effects = &Effects{categories, width, make([]float32, width*len(categories)), newNameIndex(categories)}
	positions := s.positionsOf(cells)
	s.position = func(row int) int { return positions[cells.codes[row]] }
	for fold := range s.sums {
		s.sums[fold] = make([]float64, len(s.Values))
	}
	random := rand.New(rand.NewPCG(0, 0))
	weightOf := relativeWeights(weights, rows)
	for i, row := range rows {
		if s.fold[i] = uint8(random.IntN(effectFolds)); s.position(row) != notFound {
			sums := s.sums[s.fold[i]][s.position(row)*width:]
			sums[0] += weightOf(row)
			for j, c := range s.used {
				sums[1+j] += weightOf(row) * (float64(targets.Row(row)[c.index]) - c.mean) / c.deviation
			}
			s.usualRows += float64(tally[categories[s.position(row)]]) / float64(len(rows))
		}
	}
	for position := range categories {
		writeEffects(s, s.Values[position*width:], position, notFound)
	}
	return s
}

// relativeWeights gives the rows that count a mean weight of 1, so that priorRows keeps its meaning.
func relativeWeights(weights []float64, rows []int) func(row int) float64 {
	if weights == nil {
		return func(int) float64 { return 1 }
	}
	counted := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return weights[row] == 0 })
	mean := summarize(weights, counted, nil).mean
	return func(row int) float64 { return weights[row] / mean }
}

// mostVaried returns the columns of the targets that vary most.
func mostVaried[T Float](targets Matrix[T], rows []int, weights []float64) (columns []targetColumn) {
	values := make([]float64, targets.Rows)
	for j := range targets.Cols {
		for _, row := range rows {
			values[row] = float64(targets.Row(row)[j])
		}
		if s := summarize(values, rows, weights); s.deviation > 0 {
			columns = append(columns, targetColumn{j, s})
		}
	}
	slices.SortStableFunc(columns, func(a, b targetColumn) int { return cmp.Compare(b.deviation, a.deviation) })
	return columns[:min(len(columns), maxEffectTargets)]
}

// writeEffects gives the effects of a category, from all folds but one.
func writeEffects[T Float](s *effectSums, out []T, position, without int) {
	total := func(j int) (sum float64) {
		for fold, sums := range s.sums {
			if fold != without {
				sum += sums[position*s.Width+j]
			}
		}
		return sum
	}
	count := total(0)
	out[0] = T(math.Log1p(count) / math.Log1p(s.usualRows))
	for j := 1; j < s.Width; j++ {
		out[j] = T(2 * total(j) / (count + priorRows)) // twice, since shrunk means spread less than other inputs
	}
}

// crossFit overwrites the effects of the fitted rows, which start at the given column of x.
func crossFit[T Float](s *effectSums, x Matrix[T], first int) {
	for i, row := range s.rows {
		if position := s.position(row); position != notFound {
			writeEffects(s, x.Row(row)[first:], position, int(s.fold[i]))
		}
	}
}
