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
	require.Nil(t, must(models.Read(bytes.NewReader(fileOf(t, m)))).Decision, "the original is unchanged")

	_, err := m.WithThreshold("", 0.2)
	require.ErrorContains(t, err, `may be that of "Churned" or of "Stayed"`)
}

func TestPredictRowNamesNumbersFarOutOfRange(t *testing.T) {
	x, y := prices(50)
	m := must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y))
	for area, want := range map[any][]string{80: nil, "200": nil, 9000: {"area"}, "-500": {"area"}} {
		require.Equal(t, want, must(m.PredictRow(data.Row{"area": area, "city": "Lyon"})).OutOfRange, area)
	}
}

func TestClassifiersAreRankedByTheChosenScore(t *testing.T) {
	x, y := iris(t)
	for _, score := range []string{"auc", "log_loss"} {
		c := must(models.Compare(t.Context(), x, y, models.CrossValidation{Score: score}, models.BP{Epochs: 1, Rate: 1e-6}, models.BP{Epochs: 30}))
		require.Equal(t, score, c.Score)
		require.Equal(t, 1, c.Ranking[0].Candidate)
		require.InDelta(t, map[string]float64{"auc": 0.5, "log_loss": 1.0986}[score], c.Constant, 1e-4)
	}
	_, err := models.Compare(t.Context(), x, y, models.CrossValidation{Score: "auc"}, models.Perceptron{Epochs: 1})
	require.ErrorContains(t, err, "it has no auc")
	_, err = models.Compare(t.Context(), x, y, models.CrossValidation{Score: "f1"}, models.BP{})
	require.ErrorContains(t, err, `cannot be ranked by "f1"`)
}

func TestStopgapsAndMixedBoolsAreWarnedOf(t *testing.T) {
	x, y := split(t, parse(t, "age,change,autopay,y\n31,-99,Y,a\n-999,99,no,b\n45,3,TRUE,a\n52,7,no,b\n"), "")
	warnings := must(models.MLP{Epochs: 1}.Fit(t.Context(), x, y)).Summary.Warnings
	require.Len(t, warnings, 2)
	require.Contains(t, warnings[0], `column "age" has the number -999`)
	require.Contains(t, warnings[1], `column "autopay" spells yes and no in several ways`)
}
