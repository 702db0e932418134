package models

// Tradeoff shows, for a model of two classes, what other thresholds would give.
type Tradeoff struct {
	// Class is [Model.PositiveClass].
	Class      string    `json:"class"`
	Thresholds []float64 `json:"thresholds"`
	Precision  []float64 `json:"precision"` // 0 where no row is predicted to have the class
	Recall     []float64 `json:"recall"`
}

func (s *scorer) tradeoff(rows, counts []int) *Tradeoff {
	m := s.model
	if len(counts) != 2 || !m.hasProbabilities() {
		return nil
	}
	class := m.positive()
	t := &Tradeoff{Class: m.Target.Classes[class], Thresholds: []float64{0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}}
	predicted, right := make([]float64, len(t.Thresholds)), make([]float64, len(t.Thresholds))
	for _, row := range rows {
		for i, p := 0, s.outputs.Row(row)[class]; i < len(t.Thresholds) && p >= t.Thresholds[i]; i++ {
			if predicted[i]++; s.classes[row] == class {
				right[i]++
			}
		}
	}
	for i := range right {
		t.Precision, t.Recall = append(t.Precision, right[i]/max(predicted[i], 1)), append(t.Recall, right[i]/float64(max(counts[class], 1)))
	}
	return t
}
