package data

import "fmt"

// Folds deals the row indices 0 to rows-1 at random into k folds, whose sizes
// differ by at most one. Each fold is ascending, and the same seed gives the
// same folds. With k equal to rows, each fold is one row.
//
// If classes gives each row's class, the folds' counts of any one class also
// differ by at most one. Pass nil for regression.
func Folds(rows, k int, classes []int, seed uint64) ([][]int, error) {
	switch {
	case k < 2 || k > rows:
		return nil, fmt.Errorf("cannot divide %d rows into %d folds: there must be at least 2 folds, and a row for each", rows, k)
	case rows > maxRows:
		return nil, fmt.Errorf("%d rows are more than the limit of %d", rows, maxRows)
	case classes != nil && len(classes) != rows:
		return nil, fmt.Errorf("there are %d rows, but classes for %d", rows, len(classes))
	}
	foldOf, dealt := make([]int, rows), 0
	for _, group := range shuffledGroups(rows, classes, seed) {
		for _, row := range group {
			foldOf[row] = dealt % k
			dealt++
		}
	}
	folds := make([][]int, k)
	for row, fold := range foldOf {
		folds[fold] = append(folds[fold], row)
	}
	return folds, nil
}
