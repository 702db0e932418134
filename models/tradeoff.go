package models

import "encoding/json"

// Tradeoff shows, for a model of two classes, what other thresholds would give.
type Tradeoff struct {
	// Class is [Model.PositiveClass].
	Class      string
	Thresholds []float64
	Precision  []float64 // NaN where no row is predicted to have the class
	Recall     []float64
}

type tradeoffJSON struct {
	Class      string     `json:"class"`
	Thresholds []float64  `json:"thresholds"`
	Precision  []fraction `json:"precision"`
	Recall     []fraction `json:"recall"`
}

// MarshalJSON gives null for NaN.
func (t Tradeoff) MarshalJSON() ([]byte, error) {
	return json.Marshal(tradeoffJSON{t.Class, t.Thresholds, converted[fraction](t.Precision), converted[fraction](t.Recall)})
}

// UnmarshalJSON undoes MarshalJSON.
func (t *Tradeoff) UnmarshalJSON(text []byte) error {
	var own tradeoffJSON
	err := json.Unmarshal(text, &own)
	*t = Tradeoff{own.Class, own.Thresholds, converted[float64](own.Precision), converted[float64](own.Recall)}
	return err
}

func converted[To, From ~float64](values []From) []To {
	all := make([]To, len(values))
	for i, v := range values {
		all[i] = To(v)
	}
	return all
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
		t.Precision, t.Recall = append(t.Precision, right[i]/predicted[i]), append(t.Recall, right[i]/float64(counts[class]))
	}
	return t
}
