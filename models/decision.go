package models

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Decision turns the probabilities of two classes into a class. It is saved with the model.
type Decision struct {
	Positive  string  `json:"positive"`
	Threshold float64 `json:"threshold"` // Positive is predicted from this probability up
}

func (d *Decision) validate(m *Model) error {
	switch {
	case d == nil:
		return nil
	case len(m.Target.Classes) != 2 || !m.hasProbabilities():
		return fmt.Errorf("a positive class and a threshold need the probabilities of two classes, which this %s for %q does not give", m.Architecture.Kind, m.Target.Name)
	case !slices.Contains(m.Target.Classes, d.Positive):
		return fmt.Errorf("the positive class %q is not one of %q", d.Positive, m.Target.Classes)
	case !(d.Threshold > 0 && d.Threshold < 1):
		return fmt.Errorf("the threshold is %v, but it must lie between 0 and 1", d.Threshold)
	}
	return nil
}

// decide gives the model a decision, unless both arguments are zero.
func (m *Model) decide(positive string, threshold float64) error {
	if positive == "" && threshold == 0 {
		return nil
	}
	m.Decision = &Decision{Threshold: cmp.Or(threshold, 0.5)}
	switch classes := m.Target.Classes; {
	case len(classes) != 2 || !m.hasProbabilities():
	case positive != "":
		class, err := classNamed(m.Target, positive)
		if err != nil {
			return fmt.Errorf("the positive class: %w", err)
		}
		m.Decision.Positive = classes[class]
	case meansYes(classes[1]):
		m.Decision.Positive = classes[1]
	case threshold > 0 && threshold < 1:
		return fmt.Errorf("the threshold may be that of %.80q or of %.80q: name one in the Positive setting", classes[0], classes[1])
	default:
		m.Decision.Positive = classes[1] // so that the error is about the threshold
	}
	return m.Decision.validate(m)
}

func meansYes(class string) bool {
	return slices.Contains([]string{"1", "1.0", "+1", "true", "t", "yes", "y", "positive", "pos", "是"}, strings.ToLower(class))
}

// WithThreshold returns a copy of a model of two classes that predicts the positive one from that
// probability up. With no name the class stays as it is. The copy can be saved.
func (m *Model) WithThreshold(positive string, threshold float64) (*Model, error) {
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		return nil, err
	}
	changed, err := Read(&file)
	if err != nil {
		return nil, err
	}
	if d := m.Decision; d != nil && positive == "" {
		positive = d.Positive
	}
	if err := changed.decide(positive, cmp.Or(threshold, 0.5)); err != nil {
		return nil, err
	}
	const stale = "the threshold was changed after training, and the saved scores are still those of the first"
	if s := changed.Summary; s != nil && !slices.Contains(s.Warnings, stale) {
		s.Warnings = append(s.Warnings, stale)
	}
	return changed, changed.describe()
}

// Tradeoff shows, for a model of two classes, what other thresholds would give.
type Tradeoff struct {
	// Class is the positive one. If nothing says which that is, it is the rarer.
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
	if m.Decision == nil && !meansYes(m.Target.Classes[1]) && counts[0] < counts[1] {
		class = 0
	}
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
