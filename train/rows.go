package train

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// trainedRows lists those of so many rows that are to be trained on.
func (s Settings) trainedRows(count int) ([]int, error) {
	isTrained := slices.Repeat([]bool{s.Rows == nil}, count)
	for i, rows := range [][]int{s.Rows, s.Validation} {
		for _, row := range rows {
			if row < 0 || row >= count {
				return nil, fmt.Errorf("there is no row %d among %d to %s on", row, count, []string{"train", "validate"}[i])
			}
			isTrained[row] = i == 0
		}
	}
	trained := make([]int, 0, cmp.Or(len(s.Rows), count))
	for row := range count {
		if isTrained[row] {
			trained = append(trained, row)
		}
	}
	return trained, nil
}

// rowWeights scales the weights to a mean of 1 over the rows that are trained on, so that they
// leave the size of the loss, and so the learning rate, as it is.
func rowWeights[T graph.Float](s Settings, count int, team *ranks.Team) ([]T, error) {
	if s.Weights == nil {
		return nil, nil
	}
	if len(s.Weights) != count {
		return nil, fmt.Errorf("there are %d rows, but %d weights", count, len(s.Weights))
	}
	for row, w := range s.Weights {
		if w < 0 || notFinite(w) {
			return nil, fmt.Errorf("the weight of row %d is %v, but it must be a number from 0 up", row+1, w)
		}
	}
	trained, err := s.trainedRows(count)
	if err != nil {
		return nil, err
	}
	trainedRows, trainedWeight := float64(len(trained)), totalWeight(s.Weights, trained)
	heldRows, heldWeight := float64(len(s.Validation)), totalWeight(s.Weights, s.Validation)
	if err := team.Total(&trainedRows, &trainedWeight, &heldRows, &heldWeight); err != nil {
		return nil, err
	}
	mean := trainedWeight / trainedRows
	if mean == 0 || heldRows > 0 && heldWeight == 0 {
		return nil, errors.New("all the training rows, or all the validation rows, have a weight of 0")
	}
	weights := make([]T, count)
	for row, w := range s.Weights {
		weights[row] = T(w / mean)
	}
	return weights, nil
}

func totalWeight[T graph.Float](weights []T, rows []int) (total float64) {
	for _, row := range rows {
		total += float64(weights[row])
	}
	return total
}
