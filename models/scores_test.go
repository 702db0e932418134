package models

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"pgregory.net/rapid"
)

func TestAUCCountsPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scores := rapid.SliceOfN(rapid.SampledFrom([]float64{0, 0.2, 0.5, 0.7, 1}), 1, 12)
		positives, negatives, want := scores.Draw(t, "positives"), scores.Draw(t, "negatives"), 0.0
		for _, p := range positives {
			for _, n := range negatives {
				want += map[bool]float64{true: 1}[p > n] + map[bool]float64{true: 0.5}[p == n]
			}
		}
		require.InDelta(t, want/float64(len(positives)*len(negatives)), auc(positives, negatives), 1e-12)
	})
}

// The expected values are scikit-learn 1.9's, with roc_auc_score(multi_class="ovr").
func TestScoresOfThreeClasses(t *testing.T) {
	truth := data.Texts("y", []string{"a", "a", "a", "b", "b", "c"})
	target, err := data.FitTarget(truth, nil, data.Auto)
	require.NoError(t, err)
	s, err := newScorer(&Model{Architecture: Architecture{Kind: KindMLP}, Target: target}, []*data.Column{truth})
	require.NoError(t, err)
	for row, p := range [][]float64{{.7, .2, .1}, {.5, .3, .2}, {.2, .5, .3}, {.3, .6, .1}, {.5, .4, .1}, {.4, .3, .3}} {
		s.add(row, p)
	}
	m := s.metrics(rowRange(0, 6))
	require.Equal(t, [][]int{{2, 1, 0}, {1, 1, 0}, {1, 0, 0}}, m.Confusion)
	require.Equal(t, []ClassScores{{"a", 3, 0.5, 2.0 / 3}, {"b", 2, 0.5, 0.5}}, m.Classes[:2])
	text, err := json.Marshal(m.Classes[2])
	require.NoError(t, err)
	require.JSONEq(t, `{"class": "c", "rows": 1, "precision": null, "recall": 0}`, string(text))
	var loaded ClassScores
	require.NoError(t, json.Unmarshal(text, &loaded))
	require.True(t, math.IsNaN(loaded.Precision))
	require.InDeltaSlice(t, []float64{0.5, 0.8817249, 0.7953704}, []float64{m.Accuracy, m.LogLoss, m.AUC}, 1e-6)
}
