package models

import (
	"encoding/json"
	"iter"
	"maps"
	"math"
)

// Metrics says how well a model did on some rows.
type Metrics struct {
	Rows       int // those scored
	Unlabelled int // those left out because they have no target
	Scores
	// Constant holds, for each score, the best that one guess for all these rows can get.
	Constant Scores
	// LastValue holds, for a forecaster, the scores of repeating the value before each row.
	LastValue *Scores

	// Classes has an entry for each class, in the model's order.
	Classes []ClassScores
	// Confusion counts the rows by true class, then by predicted class. It is nil above 100 classes.
	Confusion [][]int
	// Tradeoff is set for the probabilities of two classes.
	Tradeoff *Tradeoff
	// Targets has the scores of each of several targets. The only common score is then their mean R2.
	Targets []TargetScores
}

// Scores are NaN where they do not apply: to the other task, to a model without probabilities,
// and, for AUC and R2, to a target that never varies.
type Scores struct {
	Accuracy float64 // from 0 to 1
	LogLoss  float64 // the mean of −ln p, where p is the true class's probability, or at least 1e-15
	// AUC is the area under the ROC curve. From 3 to 100 classes it is the mean of each against the rest.
	AUC float64

	RMSE, MAE float64 // in the target's units
	R2        float64
}

// ClassScores says how well one class is found. A share of no rows is NaN, and null in JSON.
type ClassScores struct {
	Class     string
	Rows      int     // that have it
	Precision float64 // the share of its predictions that are right
	Recall    float64 // the share of its rows that are found
}

// fraction is a share that is null in JSON if it is NaN.
type fraction float64

func (f fraction) MarshalJSON() ([]byte, error) {
	if math.IsNaN(float64(f)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

func (f *fraction) UnmarshalJSON(text []byte) error {
	*f = fraction(math.NaN())
	return json.Unmarshal(text, (*float64)(f))
}

type classScoresJSON struct {
	Class     string   `json:"class"`
	Rows      int      `json:"rows"`
	Precision fraction `json:"precision"`
	Recall    fraction `json:"recall"`
}

// MarshalJSON gives null for NaN.
func (c ClassScores) MarshalJSON() ([]byte, error) {
	return json.Marshal(classScoresJSON{c.Class, c.Rows, fraction(c.Precision), fraction(c.Recall)})
}

// UnmarshalJSON undoes MarshalJSON.
func (c *ClassScores) UnmarshalJSON(text []byte) error {
	var own classScoresJSON
	err := json.Unmarshal(text, &own)
	*c = ClassScores{own.Class, own.Rows, float64(own.Precision), float64(own.Recall)}
	return err
}

// TargetScores is the part of [Metrics] about one of several targets.
type TargetScores struct {
	Target string `json:"target"`
	Scores Scores `json:"scores"`
	// Constant is as in [Metrics].
	Constant Scores `json:"constant"`
}

func noScores() Scores {
	nan := math.NaN()
	return Scores{nan, nan, nan, nan, nan, nan}
}

var scoreNames = [...]string{"accuracy", "log_loss", "auc", "rmse", "mae", "r2"}

func (s *Scores) fields() [len(scoreNames)]*float64 {
	return [...]*float64{&s.Accuracy, &s.LogLoss, &s.AUC, &s.RMSE, &s.MAE, &s.R2}
}

// All lists the scores that apply, under their names in JSON.
func (s Scores) All() iter.Seq2[string, float64] {
	return func(yield func(string, float64) bool) {
		for i, value := range s.fields() {
			if !math.IsNaN(*value) && !yield(scoreNames[i], *value) {
				return
			}
		}
	}
}

// MarshalJSON leaves out the scores that do not apply.
func (s Scores) MarshalJSON() ([]byte, error) { return json.Marshal(maps.Collect(s.All())) }

// MarshalJSON puts the scores beside the other fields.
func (m Metrics) MarshalJSON() ([]byte, error) {
	fields := map[string]any{"rows": m.Rows, "unlabelled": m.Unlabelled, "constant": m.Constant}
	for name, value := range m.All() {
		fields[name] = value
	}
	if m.Classes != nil {
		fields["classes"], fields["confusion"] = m.Classes, m.Confusion
	}
	if m.Tradeoff != nil {
		fields["tradeoff"] = m.Tradeoff
	}
	if m.LastValue != nil {
		fields["last_value"] = m.LastValue
	}
	if m.Targets != nil {
		fields["targets"] = m.Targets
	}
	return json.Marshal(fields)
}

// UnmarshalJSON undoes MarshalJSON.
func (s *Scores) UnmarshalJSON(text []byte) error {
	var given map[string]json.RawMessage
	err := json.Unmarshal(text, &given)
	*s = noScores()
	for i, field := range s.fields() {
		if value, ok := given[scoreNames[i]]; ok && err == nil {
			err = json.Unmarshal(value, field)
		}
	}
	return err
}

// UnmarshalJSON undoes MarshalJSON.
func (m *Metrics) UnmarshalJSON(text []byte) error {
	others := struct {
		Rows, Unlabelled *int
		Constant         *Scores
		Classes          *[]ClassScores
		Confusion        *[][]int
		Targets          *[]TargetScores
		Tradeoff         **Tradeoff
		LastValue        **Scores `json:"last_value"`
	}{&m.Rows, &m.Unlabelled, &m.Constant, &m.Classes, &m.Confusion, &m.Targets, &m.Tradeoff, &m.LastValue}
	if err := json.Unmarshal(text, &others); err != nil {
		return err
	}
	return m.Scores.UnmarshalJSON(text)
}

// BeatsConstant reports whether the model does better than a constant guess. With a rare class, a
// useful model may be no more accurate, so a lower log loss counts too, and so does an AUC beyond luck.
func (m Metrics) BeatsConstant() bool {
	fewest := m.Rows
	for _, class := range m.Classes {
		fewest = min(fewest, max(class.Rows, 1))
	}
	// By chance an AUC has a deviation of at most about 0.4/√fewest.
	return m.AUC > 0.5+0.8/math.Sqrt(float64(fewest)) || m.Accuracy > m.Constant.Accuracy || m.LogLoss < 0.99*m.Constant.LogLoss || m.R2 > 0 || m.RMSE == 0
}
