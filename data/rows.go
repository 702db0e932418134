package data

import (
	"errors"
	"fmt"
)

// maxRows is the most rows that are split.
const maxRows = 1_000_000_000

func pick[T any](values []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = values[row]
	}
	return picked
}

func checkRows(rows []int, count int) error {
	for _, row := range rows {
		if row < 0 || row >= count {
			return fmt.Errorf("row index %d is outside a table of %d rows", row, count)
		}
	}
	return nil
}

// fittingRows checks the rows to fit on, where nil stands for all of them.
func fittingRows(rows []int, count int) ([]int, error) {
	if rows == nil {
		rows = allRows(count)
	}
	if len(rows) == 0 {
		return nil, errors.New("there are no rows to learn from")
	}
	return rows, checkRows(rows, count)
}

func allRows(count int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i
	}
	return rows
}
