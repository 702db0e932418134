package models_test

import (
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

// spy is a learner of a user's own, which notes every fit.
type spy struct {
	models.Learner
	mutex  sync.Mutex
	rows   [][]int
	fitted []*models.Model
}

func (s *spy) FitRows(ctx context.Context, x *data.Table, y *data.Column, rows []int) (*models.Model, error) {
	m, err := s.Learner.FitRows(ctx, x, y, rows)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rows, s.fitted = append(s.rows, rows), append(s.fitted, m)
	return m, err
}

func TestCandidatesShareStratifiedFoldsAndFitTheirOwnEncoders(t *testing.T) {
	x, y := iris(t)
	lengths := must(x.Columns()[0].Floats())
	for invert, perClass := range map[bool]int{false: 40, true: 10} {
		first, second := &spy{Learner: models.Perceptron{Epochs: 2}}, &spy{Learner: models.BP{Epochs: 2}}
		c := must(models.Compare(t.Context(), x, y, models.CrossValidation{Invert: invert, Threads: 1}, first, second))
		require.Len(t, first.rows, 5)
		assert.Equal(t, first.rows, second.rows)
		got := c.Ranking[slices.IndexFunc(c.Ranking, func(s models.Standing) bool { return s.Candidate == 0 })]
		var accuracies []float64
		for i, rows := range first.rows {
			counts, mean, right := make([]int, 3), 0.0, 0.0
			for row, class := range must(first.fitted[i].Predict(t.Context(), x)).Classes {
				if slices.Contains(rows, row) {
					counts[row/50]++
					mean += lengths[row] / float64(len(rows))
				} else if class == y.Text(row) {
					right++
				}
			}
			assert.Equal(t, []int{perClass, perClass, perClass}, counts)
			assert.InDelta(t, mean, first.fitted[i].Inputs.Columns[0].Center, 1e-12)
			accuracies = append(accuracies, right/float64(150-len(rows)))
		}
		assert.InDelta(t, stat.Mean(accuracies, nil), got.Mean, 1e-12)
		assert.InDelta(t, stat.StdDev(accuracies, nil), got.Spread, 1e-12)
		assert.InDelta(t, 1.0/3, c.Constant, 1e-12)
	}
}

func TestLeaveOneOutGivesTheRMSE(t *testing.T) {
	// With a constant input, the best fit is the mean of the other rows: 4.5, 3 and 1.5.
	x, y := split(t, parse(t, "x,y\n7,0\n7,3\n7,\n7,6\n"), "y")
	s := models.MLP{Task: data.Regress, Hidden: []int{}, Optimizer: optim.SGD{}}
	c := must(models.Compare(t.Context(), x, y, models.CrossValidation{Folds: models.LeaveOneOut}, s))
	assert.Equal(t, []int{3, 3, 1}, []int{c.Folds, c.Rows, c.Unlabelled})
	assert.InDelta(t, math.Sqrt((4.5*4.5+0+4.5*4.5)/3), c.Ranking[0].Mean, 1e-4)
}

func order(c *models.Comparison) (candidates []int) {
	for _, s := range c.Ranking {
		candidates = append(candidates, s.Candidate)
	}
	return candidates
}

func TestRankingPutsTheBestFirstAndTheDivergedLast(t *testing.T) {
	flowers, species := iris(t)
	houses, price := prices(60)
	var candidates []models.MLP
	for _, rate := range []float64{1e38, 1e-9, 0.1, 0.1} {
		candidates = append(candidates, models.MLP{Hidden: []int{4}, Optimizer: optim.SGD{Rate: rate}, Epochs: 20})
	}
	for x, y := range map[*data.Table]*data.Column{flowers: species, houses: price} {
		var means [][]float64
		for _, threads := range []int{1, 4} {
			c := must(models.Compare(t.Context(), x, y, models.CrossValidation{Folds: 3, Threads: threads}, candidates...))
			assert.Equal(t, []int{2, 3, 1, 0}, order(c))
			assert.ErrorIs(t, c.Ranking[3].Diverged, train.ErrDiverged)
			means = append(means, []float64{c.Ranking[0].Mean, c.Ranking[0].Spread, c.Ranking[2].Mean})
		}
		assert.Equal(t, means[0], means[1])
	}
}

func TestOfEqualMeansTheSteadierWins(t *testing.T) {
	x, y := iris(t)
	grid := must(models.Grid(models.BP{Hidden: []int{}, Epochs: 300, Rate: 2}, models.Vary(func(s *models.BP, seed uint64) { s.Seed = seed }, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)))
	ranking, decided := must(models.Compare(t.Context(), x, y, models.CrossValidation{}, grid...)).Ranking, 0
	for i, next := range ranking[1:] {
		if math.Abs(ranking[i].Mean-next.Mean) < 1e-9 && math.Abs(ranking[i].Spread-next.Spread) > 1e-6 {
			assert.Less(t, ranking[i].Spread, next.Spread)
			decided++
		}
	}
	assert.Positive(t, decided)
}

func TestCompareIsBoundedAndCancellable(t *testing.T) {
	x, y := iris(t)
	before := runtime.NumGoroutine()
	ctx, cancel := context.WithCancel(t.Context())
	var started atomic.Int32
	endless := models.BP{Epochs: math.MaxInt, OnProgress: func(p train.Progress) {
		if len(p.Epochs) == 1 {
			started.Add(1)
		} else if len(p.Epochs) > 50 && started.Load() >= 3 {
			cancel()
		}
	}}
	_, err := models.Compare(ctx, x, y, models.CrossValidation{Folds: models.LeaveOneOut, Threads: 3}, endless)
	require.ErrorIs(t, err, context.Canceled)
	assert.EqualValues(t, 3, started.Load())
	for tries := 0; runtime.NumGoroutine() > before && tries < 1000; tries++ {
		time.Sleep(5 * time.Millisecond)
	}
	assert.LessOrEqual(t, runtime.NumGoroutine(), before)
}

func TestImpossibleComparisonsAreRefused(t *testing.T) {
	x, labels := line(0, 1)
	quick := models.BP{Epochs: 1}
	for want, c := range map[string]struct {
		cv         models.CrossValidation
		candidates []models.Learner
	}{
		"20 rows into 21 folds": {models.CrossValidation{Folds: 21}, []models.Learner{quick}},
		"20 rows into 1 folds":  {models.CrossValidation{Folds: 1}, []models.Learner{quick}},
		"threads is -1":         {models.CrossValidation{Threads: -1}, []models.Learner{quick}},
		"no candidate":          {},
		"one is nil":            {candidates: []models.Learner{quick, nil}},
		"the same task":         {candidates: []models.Learner{quick, models.BP{Epochs: 1, Task: data.Regress}}},
		"candidate 2, fold 1: ": {models.CrossValidation{Threads: 1}, []models.Learner{quick, models.BP{Lambda: 2}}},
		"limit of 1000000 fits": {candidates: slices.Repeat([]models.Learner{quick}, 200_001)},
	} {
		_, err := models.Compare(t.Context(), x, data.Numbers("y", labels), c.cv, c.candidates...)
		assert.ErrorContains(t, err, want)
	}
}

func TestARandomGridIsPartOfTheGrid(t *testing.T) {
	digit := func(values ...int) models.Axis[int] {
		return models.Vary(func(n *int, value int) { *n = 10**n + value }, values...)
	}
	all := []int{913, 914, 915, 923, 924, 925}
	assert.Equal(t, all, must(models.Grid(9, digit(1, 2), digit(3, 4, 5))))
	rapid.Check(t, func(t *rapid.T) {
		n, seed := rapid.IntRange(1, 8).Draw(t, "n"), rapid.Uint64().Draw(t, "seed")
		some := must(models.RandomGrid(n, seed, 9, digit(1, 2), digit(3, 4, 5)))
		require.Equal(t, some, must(models.RandomGrid(n, seed, 9, digit(1, 2), digit(3, 4, 5))))
		require.Subset(t, all, some)
		require.Len(t, slices.Compact(some), min(n, 6))
	})

	huge := slices.Repeat([]models.Axis[int]{digit(1, 2, 3, 4)}, 15)
	assert.NotEqual(t, must(models.RandomGrid(3, 1, 0, huge...)), must(models.RandomGrid(3, 2, 0, huge...)))
	_, err := models.Grid(0, huge...)
	require.ErrorContains(t, err, "1073741824 candidates")
	_, err = models.Grid(0, digit())
	assert.ErrorContains(t, err, "0 values of setting 1")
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
