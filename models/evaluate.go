package models

import (
	"context"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Evaluate scores the model on labelled rows. Rows that have no target are left out and counted.
// A class that the model does not know is an error.
func (m *Model) Evaluate(ctx context.Context, inputs *data.Table, target *data.Column) (Metrics, error) {
	if err := m.check(); err != nil {
		return Metrics{}, err
	}
	e, err := labelled(inputs, target, nil)
	if err != nil {
		return Metrics{}, err
	}
	s, err := newScorer(m, e.target)
	if err != nil {
		return Metrics{}, err
	}
	if err := m.eachRow(ctx, e.inputs, s.add); err != nil {
		return Metrics{}, err
	}
	metrics := s.metrics(rowRange(0, e.target.Len()))
	metrics.Unlabelled = e.unlabelled
	return metrics, nil
}

// scorer is given the outputs of every row, and then scores any of the rows.
type scorer interface {
	add(row int, outputs []float64)
	metrics(rows []int) Metrics
}

func newScorer(m *Model, target *data.Column) (scorer, error) {
	rows := target.Len()
	if m.classifies() {
		truth, err := m.Target.Indices(target)
		return &classScorer{m, truth, make([]bool, rows), make([]float64, rows)}, err
	}
	// Encoding names the row of any value that is no usable number.
	if _, err := data.EncodeTarget[float64](m.Target, target); err != nil {
		return nil, err
	}
	truth, err := m.Target.Floats(target)
	return &quantityScorer{m, truth, make([]float64, rows)}, err
}

// minProbability keeps one sure mistake from making the log loss infinite.
const minProbability = 1e-15

type classScorer struct {
	model       *Model
	truth       []int
	right       []bool
	probability []float64 // of the true class
}

func (s *classScorer) add(row int, outputs []float64) {
	s.right[row] = classOf(outputs) == s.truth[row]
	if s.model.hasProbabilities() {
		s.probability[row] = outputs[s.truth[row]]
	}
}

func (s *classScorer) metrics(rows []int) Metrics {
	n := float64(len(rows))
	counts := make([]float64, len(s.model.Target.Classes))
	var right, loss, entropy float64
	for _, row := range rows {
		counts[s.truth[row]]++
		loss -= math.Log(max(s.probability[row], minProbability))
		if s.right[row] {
			right++
		}
	}
	for _, count := range counts {
		if count > 0 {
			entropy += count * math.Log(n/count)
		}
	}
	m := Metrics{Rows: len(rows), Scores: noScores(), Constant: noScores()}
	m.Accuracy, m.Constant.Accuracy = right/n, slices.Max(counts)/n
	if s.model.hasProbabilities() {
		m.LogLoss, m.Constant.LogLoss = loss/n, entropy/n
	}
	return m
}

type quantityScorer struct {
	model            *Model
	truth, predicted []float64
}

func (s *quantityScorer) add(row int, outputs []float64) {
	s.predicted[row] = s.model.Target.Decode(outputs[0])
}

func (s *quantityScorer) metrics(rows []int) Metrics {
	n := float64(len(rows))
	sorted, sum := make([]float64, len(rows)), 0.0
	for i, row := range rows {
		sorted[i] = s.truth[row]
		sum += s.truth[row]
	}
	slices.Sort(sorted)
	distances := func(guess func(row int) float64) (rmse, mae float64) {
		for _, row := range rows {
			d := guess(row) - s.truth[row]
			rmse, mae = rmse+d*d, mae+math.Abs(d)
		}
		return math.Sqrt(rmse / n), mae / n
	}
	m := Metrics{Rows: len(rows), Scores: noScores(), Constant: noScores()}
	m.RMSE, m.MAE = distances(func(row int) float64 { return s.predicted[row] })
	m.Constant.RMSE, _ = distances(func(int) float64 { return sum / n })
	_, m.Constant.MAE = distances(func(int) float64 { return sorted[len(rows)/2] })
	if sorted[0] != sorted[len(rows)-1] {
		ratio := m.RMSE / m.Constant.RMSE
		m.R2, m.Constant.R2 = 1-ratio*ratio, 0
	}
	return m
}
