package models

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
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
	case m.Target.Yes() != "":
		m.Decision.Positive = m.Target.Yes()
	case threshold > 0 && threshold < 1:
		return fmt.Errorf("the threshold may be that of %.80q or of %.80q: name one in the Positive setting", classes[0], classes[1])
	default:
		m.Decision.Positive = classes[1] // so that the error is about the threshold
	}
	return m.Decision.validate(m)
}

// WithThreshold returns a copy of a model of two classes that predicts the positive one from that
// probability up. With no name the class stays as it is, and with 0 the threshold. The copy can be saved.
func (m *Model) WithThreshold(positive string, threshold float64) (*Model, error) {
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		return nil, err
	}
	changed, err := Read(&file)
	if err != nil {
		return nil, err
	}
	before := cmp.Or(m.Decision, &Decision{Threshold: 0.5})
	if err := changed.decide(cmp.Or(positive, before.Positive), cmp.Or(threshold, before.Threshold)); err != nil {
		return nil, err
	}
	if threshold == 0 && changed.Decision.Positive != before.Positive { // the saved threshold was the other class's
		changed.Decision.Threshold = 0.5
	}
	const stale = "the threshold was changed after training, and the saved scores are still those of the first"
	if s := changed.Summary; s != nil && *changed.Decision != *before && !slices.Contains(s.Warnings, stale) {
		s.Warnings = append(s.Warnings, stale)
	}
	return changed, changed.describe()
}

// PositiveClass returns the positive one of two classes, and "" for any other model. It is that of the
// Decision, or else the one that means yes, or else the one that was rarer in training.
func (m *Model) PositiveClass() string {
	if m.check() != nil || len(m.Target.Classes) != 2 {
		return ""
	}
	return m.Target.Classes[m.positive()]
}

// positive is the index of the positive one of two classes.
func (m *Model) positive() int {
	positive := m.rarer
	if m.Decision != nil {
		positive = m.Decision.Positive
	} else if yes := m.Target.Yes(); yes != "" {
		positive = yes
	}
	if positive == m.Target.Classes[0] {
		return 0
	}
	return 1
}

// classOf follows the decision, or else returns the largest output's index. One output alone is a
// net input, and step(0) = 1.
func (m *Model) classOf(outputs []float64) int {
	switch {
	case m.Decision != nil && outputs[m.positive()] >= m.Decision.Threshold:
		return m.positive()
	case m.Decision != nil:
		return 1 - m.positive()
	case len(outputs) == 1 && outputs[0] >= 0:
		return 1
	}
	return slices.Index(outputs, slices.Max(outputs))
}

func rarerOfTwo(names []string, classes []int) string {
	if len(names) != 2 {
		return ""
	}
	second := 0
	for _, class := range classes {
		second += class
	}
	if 2*second > len(classes) {
		return names[0]
	}
	return names[1]
}
