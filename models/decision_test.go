package models_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

func TestTheTradeoffIsWhatEachThresholdThenGives(t *testing.T) {
	x, labels := line("Churned", "Stayed")
	labels[2], labels[4], labels[12] = "Stayed", "Stayed", "Churned"
	y := data.Texts("y", labels)
	m := must(models.MLP{Hidden: []int{}}.Fit(t.Context(), x, y))
	tradeoff := must(m.Evaluate(t.Context(), x, y)).Tradeoff
	require.Equal(t, "Churned", tradeoff.Class, "it is the rarer")
	for i, threshold := range tradeoff.Thresholds {
		saved := must(models.Read(bytes.NewReader(fileOf(t, must(m.WithThreshold("churned", threshold))))))
		class := must(saved.Evaluate(t.Context(), x, y)).Classes[0]
		require.Equal(t, []float64{class.Precision, class.Recall}, []float64{tradeoff.Precision[i], tradeoff.Recall[i]})
	}
	require.Greater(t, tradeoff.Recall[0], tradeoff.Recall[9])
	require.Equal(t, "Churned", must(models.Read(bytes.NewReader(fileOf(t, m)))).PositiveClass())
	require.Nil(t, must(models.Read(bytes.NewReader(fileOf(t, m)))).Decision, "the original is unchanged")

	_, err := m.WithThreshold("", 0.2)
	require.ErrorContains(t, err, `may be that of "Churned" or of "Stayed"`)
}

func TestTheClassThatMeansYesIsPositiveAndKeepsItsThreshold(t *testing.T) {
	for _, classes := range [][2]string{{"Yes", "no"}, {"true", "unknown"}, {"是", "否"}} {
		x, labels := line(classes[0], classes[1])
		m := must(models.MLP{Epochs: 1, Goal: models.Goal{Threshold: 0.2}}.Fit(t.Context(), x, data.Texts("y", labels)))
		require.Equal(t, &models.Decision{Positive: classes[0], Threshold: 0.2}, m.Decision)
		require.Equal(t, m.Decision, must(m.WithThreshold(classes[0], 0)).Decision)
		require.Equal(t, &models.Decision{Positive: classes[1], Threshold: 0.5}, must(m.WithThreshold(classes[1], 0)).Decision)
	}
}
