package models

import (
	"math"
	"slices"
)

const (
	// minProbability keeps one sure mistake from making the log loss infinite.
	minProbability = 1e-15
	// maxClassesInFull is the most classes that get a confusion matrix and an AUC.
	maxClassesInFull = 100
)

func (s *scorer) scoreClasses(m *Metrics, rows []int) {
	names, n := s.model.Target.Classes, float64(len(rows))
	truly, predicted, right := make([]int, len(names)), make([]int, len(names)), make([]int, len(names))
	if len(names) <= maxClassesInFull {
		m.Confusion = slices.Collect(slices.Chunk(make([]int, len(names)*len(names)), len(names)))
	}
	var allRight, loss, entropy float64
	for _, row := range rows {
		class, guess := s.classes[row], s.predicted[row]
		truly[class]++
		predicted[guess]++
		loss -= math.Log(max(s.likelihood[row], minProbability))
		if guess == class {
			right[class]++
			allRight++
		}
		if m.Confusion != nil {
			m.Confusion[class][guess]++
		}
	}
	for class, name := range names {
		found, count := float64(right[class]), float64(max(truly[class], 1))
		m.Classes = append(m.Classes, ClassScores{name, truly[class], found / float64(predicted[class]), found / float64(truly[class])})
		entropy += float64(truly[class]) * math.Log(n/count)
	}
	m.Tradeoff = s.tradeoff(rows, truly)
	m.Accuracy, m.Constant.Accuracy = allRight/n, float64(slices.Max(truly))/n
	if s.model.hasProbabilities() {
		m.LogLoss, m.Constant.LogLoss = loss/n, entropy/n
	}
	if m.AUC = s.meanAUC(rows, truly); !math.IsNaN(m.AUC) {
		m.Constant.AUC = 0.5
	}
}

// meanAUC averages over the classes that some of the rows have and some do not.
func (s *scorer) meanAUC(rows, counts []int) float64 {
	var sum, classes float64
	for class := range s.outputs.Cols {
		if counts[class] == 0 || counts[class] == len(rows) || len(counts) == 2 && class == 0 {
			continue
		}
		own, others := make([]float64, 0, counts[class]), make([]float64, 0, len(rows)-counts[class])
		for _, row := range rows {
			if p := s.outputs.Row(row)[class]; s.classes[row] == class {
				own = append(own, p)
			} else {
				others = append(others, p)
			}
		}
		sum, classes = sum+auc(own, others), classes+1
	}
	return sum / classes
}

// auc is the share of the pairs in which the positive has the higher score. A tie counts half.
func auc(positives, negatives []float64) (share float64) {
	slices.Sort(positives)
	slices.Sort(negatives)
	below, notAbove := 0, 0
	for _, p := range positives {
		for below < len(negatives) && negatives[below] < p {
			below++
		}
		for notAbove < len(negatives) && negatives[notAbove] <= p {
			notAbove++
		}
		share += float64(below+notAbove) / 2
	}
	return share / float64(len(positives)) / float64(len(negatives))
}

func (s *scorer) scoreQuantity(target int, rows []int) (own, constant Scores) {
	truth, n := s.truth[target], float64(len(rows))
	sorted, sum := pick(truth, rows), 0.0
	for _, value := range sorted {
		sum += value
	}
	slices.Sort(sorted)
	distances := func(guess func(row int) float64) (rmse, mae float64) {
		for _, row := range rows {
			d := guess(row) - truth[row]
			rmse, mae = rmse+d*d, mae+math.Abs(d)
		}
		return math.Sqrt(rmse / n), mae / n
	}
	own, constant = noScores(), noScores()
	own.RMSE, own.MAE = distances(func(row int) float64 { return s.outputs.Row(row)[target] })
	constant.RMSE, _ = distances(func(int) float64 { return sum / n })
	_, constant.MAE = distances(func(int) float64 { return sorted[len(rows)/2] })
	if sorted[0] != sorted[len(rows)-1] {
		ratio := own.RMSE / constant.RMSE
		own.R2, constant.R2 = 1-ratio*ratio, 0
	}
	return own, constant
}
