package data

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// Indices returns each row's class as an index into Classes. The error names
// the first row whose class is missing or was not there in training.
func (e *TargetEncoder) Indices(target *Column) ([]int, error) {
	if err := cmp.Or(e.Validate(), checkTarget(target)); err != nil {
		return nil, err
	}
	if e.Task != Classify {
		return nil, fmt.Errorf("target %q is a quantity and has no classes", e.Name)
	}
	find := e.indicesByName
	if len(e.Values) > 0 {
		find = e.indicesByValue
	}
	indices, err := find(target)
	if row := slices.Index(indices, notFound); row >= 0 {
		return nil, target.cellError(row, "is not one of the classes seen in training: "+listNames(e.Classes))
	}
	return indices, err
}

func (e *TargetEncoder) classIndex() nameIndex {
	index := newNameIndex(e.Classes)
	if len(e.Classes) == 2 && areBools(e.Classes) {
		index = index.withBools(e.Classes)
	}
	for spelling, class := range e.Merged {
		index.exact[spelling] = index.findExactly(class)
	}
	return index
}

func (e *TargetEncoder) indicesByName(target *Column) ([]int, error) {
	cells, err := target.asText()
	if err != nil {
		return nil, err
	}
	positions := cells.positionsIn(e.classIndex())
	indices := make([]int, target.rows)
	for row, code := range cells.codes {
		indices[row] = positions[code]
	}
	return indices, nil
}

func (e *TargetEncoder) indicesByValue(target *Column) ([]int, error) {
	values, err := e.Floats(target)
	if err != nil {
		return nil, err
	}
	indices := make([]int, target.rows)
	for row, v := range values {
		class, found := slices.BinarySearch(e.Values, v)
		if !found && v != math.Trunc(v) { // see withoutNoise
			class, found = slices.BinarySearch(e.Values, rounded(v))
		}
		indices[row] = notFound
		if found {
			indices[row] = class
		}
	}
	return indices, nil
}

// EncodeTarget returns a one-hot row for each class, or one standardized
// column for regression.
func EncodeTarget[T Float](e *TargetEncoder, target *Column) (Matrix[T], error) {
	if e != nil && e.Task == Regress {
		return encodeQuantity[T](e, target)
	}
	indices, err := e.Indices(target)
	if err != nil {
		return Matrix[T]{}, err
	}
	m := NewMatrix[T](len(indices), e.Width())
	for row, class := range indices {
		m.Row(row)[class] = 1
	}
	return m, nil
}

// EncodeClasses returns one column with each row's class number, an index into Classes.
// layers.SoftmaxCrossEntropy takes that as its target.
func EncodeClasses[T Float](e *TargetEncoder, target *Column) (Matrix[T], error) {
	indices, err := e.Indices(target)
	if err != nil {
		return Matrix[T]{}, err
	}
	m := NewMatrix[T](len(indices), 1)
	for row, class := range indices {
		m.Values[row] = T(class)
	}
	return m, nil
}

// EncodeBinary returns one column for a target with two classes: 0 for the
// first of Classes and 1 for the second.
func EncodeBinary[T Float](e *TargetEncoder, target *Column) (Matrix[T], error) {
	m, err := EncodeClasses[T](e, target)
	if err == nil && len(e.Classes) != 2 {
		return Matrix[T]{}, fmt.Errorf("target %q needs exactly two classes, but has %d: %s", e.Name, len(e.Classes), listNames(e.Classes))
	}
	return m, err
}

// FitClassEffects is [FitEffects] for the class number of each row. It gives the same result as
// one-hot targets do, without the memory for them.
func FitClassEffects[T Float](e *InputEncoder, t *Table, classes, rows []int, weights []float64) (Matrix[T], error) {
	fitted, err := fittingRows(rows, len(classes))
	if err := cmp.Or(e.Validate(), err, checkWeights(weights, len(classes))); err != nil {
		return Matrix[T]{}, err
	}
	var used []targetColumn
	if slices.ContainsFunc(e.Columns, func(in InputColumn) bool { return in.LeftOut == "" && in.Categories > len(in.Levels) }) {
		used = mostVariedClasses(classes, fitted, weights)
	}
	indicators := NewMatrix[T](len(classes), len(used))
	for row, class := range classes {
		if j := slices.IndexFunc(used, func(c targetColumn) bool { return c.index == class }); j >= 0 {
			indicators.Row(row)[j] = 1
		}
	}
	return FitEffects(e, t, indicators, rows, weights)
}

// mostVariedClasses is mostVaried for one-hot columns, of which it holds one at a time.
func mostVariedClasses(classes, rows []int, weights []float64) (columns []targetColumn) {
	isClass := make([]float64, len(classes))
	for _, class := range slices.Compact(slices.Sorted(slices.Values(classes))) {
		for _, row := range rows {
			isClass[row] = 0
			if classes[row] == class {
				isClass[row] = 1
			}
		}
		if s := summarize(isClass, rows, weights); s.deviation > 0 {
			columns = append(columns, targetColumn{class, s})
		}
	}
	slices.SortStableFunc(columns, func(a, b targetColumn) int { return cmp.Compare(b.deviation, a.deviation) })
	return columns[:min(len(columns), maxEffectTargets)]
}

func encodeQuantity[T Float](e *TargetEncoder, target *Column) (Matrix[T], error) {
	if err := cmp.Or(e.Validate(), checkTarget(target)); err != nil {
		return Matrix[T]{}, err
	}
	values, err := e.quantities(target)
	if err != nil {
		return Matrix[T]{}, err
	}
	m, scaling := NewMatrix[T](len(values), 1), e.asInput()
	for row, v := range values {
		if !writeNumber(m.Row(row), scaling, v) {
			return Matrix[T]{}, target.cellError(row, tooFarToScale)
		}
	}
	return m, nil
}
