package main

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/models"
)

// recurringRows has random labels, and several rows for each of 100 people, which differ by jitter.
func recurringRows(random *rand.Rand, withNumber bool, jitter float64) string {
	const people = 100
	traits, header := normals(random, 6*people), "a,b,c,d,e,y"
	if withNumber {
		header = "Nr," + header
	}
	return csvOf(header, 4*people, func(row int) (cells []any) {
		own := traits[6*(row%people):]
		if withNumber {
			cells = append(cells, 1000+row%people)
		}
		for _, trait := range own[:5] {
			cells = append(cells, trait+jitter*random.NormFloat64())
		}
		return append(cells, own[5] > 0)
	})
}

func randomWalk(random *rand.Rand) string {
	price := 100.0
	return csvOf("day,a,price", 600, func(row int) []any {
		price += random.NormFloat64()
		return []any{time.Date(2020, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), random.NormFloat64(), price}
	})
}

func TestCopiesDoNotFlatterTheScore(t *testing.T) {
	for _, jitter := range []float64{0, 0.01} {
		eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
			s := trainedBy(t, u, recurringRows(random, false, jitter)).Summary
			assert.InDelta(t, 0.5, s.HeldOut.Accuracy, 0.13)
			assert.InDelta(t, 300, s.Copies, 5)
			assert.Empty(t, s.Others)
		})
	}
}

func TestNewPatientsGetAScoreOfTheirOwn(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		s := trainedBy(t, u, recurringRows(random, true, 0.3)).Summary
		assert.Greater(t, s.HeldOut.Accuracy, 0.85)
		assert.Equal(t, `rows with a "Nr" that training has seen`, s.Question)
		require.Len(t, s.Others, 1)
		assert.Equal(t, `rows with a new "Nr"`, s.Others[0].Question)
		assert.InDelta(t, 0.5, s.Others[0].HeldOut.Accuracy, 0.13)
	})
}

func TestLaterTimesGetAScoreOfTheirOwn(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		s := trainedBy(t, u, randomWalk(random)).Summary
		assert.Greater(t, s.HeldOut.R2, 0.8)
		require.Len(t, s.Others, 1)
		assert.Equal(t, models.ByTime, s.Others[0].Split)
		assert.Less(t, s.Others[0].HeldOut.R2, 0.0)
	})
}

func TestATableWhereTheScoresAgreeGetsOne(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		traits := normals(random, 40)
		s := trainedBy(t, u, csvOf("patient,day,a,y", 400, func(row int) []any {
			a := traits[row%40] + random.NormFloat64()/3
			return []any{fmt.Sprint("p", row%40), fmt.Sprintf("2024-%02d-10", 1+row/40), a, a+random.NormFloat64()/2 > 0}
		})).Summary
		assert.Empty(t, s.Question)
		assert.Empty(t, s.Others)
	})
}

type otherScores struct {
	Question string              `json:"held_out_question"`
	Others   []models.OtherScore `json:"other_scores"`
	Ranking  []struct{ Mean float64 }
}

func TestBothScoresAreInTheTextTheJSONAndTheReport(t *testing.T) {
	t.Chdir(t.TempDir())
	table := recurringRows(rand.New(rand.NewPCG(1, 2)), true, 0.3)
	const flags = " - --hidden 16 --epochs 40 --validation 0.25"
	text := succeed(t, "train"+flags+" -o m --report m.html", table).stdout
	assert.Regexp(t, `(?s)For rows with a "Nr" that training has seen:\nheld-out accuracy: .*For rows with a new "Nr":\nheld-out accuracy: [3-6]`, text)
	assert.Contains(t, succeed(t, "inspect m", "").stdout, `For rows with a new "Nr":`)
	assert.Regexp(t, `(?s)that training has seen</h3>.*with a new &#34;Nr&#34;</h3>\s*<table.*accuracy</th><td>[3-6]`, read(t, "m.html"))
	assert.Contains(t, succeed(t, "cv"+flags, table).stdout, "For rows with a new \"Nr\":\nrank 1's accuracy: ")
	for _, command := range []string{"train", "cv"} {
		got := decode[otherScores](t, succeed(t, command+flags+" --json", table))
		assert.Contains(t, got.Question, "has seen")
		require.Len(t, got.Others, 1)
		assert.InDelta(t, 0.5, got.Others[0].HeldOut.Accuracy, 0.17)
	}
}

func TestCrossValidationIsNotFlattered(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains dozens of networks")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, jitter := range []float64{0, 0.01} {
		got := decode[otherScores](t, succeed(t, "cv - --validation 0 --json", recurringRows(random, false, jitter)))
		assert.InDelta(t, 0.5, got.Ranking[0].Mean, 0.13)
	}
	inputs, target, err := tableOf(t, randomWalk(random)).SplitTarget("")
	require.NoError(t, err)
	c, err := models.Compare(t.Context(), inputs, target, models.CrossValidation{}, models.MLP{})
	require.NoError(t, err)
	require.Len(t, c.Others, 1)
	assert.Less(t, c.Others[0].HeldOut.R2, 0.0)
}

func TestAForecastReadsWhatIsKnownInAdvanceAndNothingLeaks(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains a forecaster to the end")
	}
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	history := csvOf("day,promo,customers,sales", 500, func(row int) []any {
		promo := random.IntN(4) / 3
		sales := 100 + 80*float64(promo) + 5*random.NormFloat64()
		return []any{time.Date(2023, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), []string{"no", "yes"}[promo], sales / 2, sales}
	})
	succeed(t, "train - --model lstm -o model", history)
	m, err := models.Load("model")
	require.NoError(t, err)
	assert.Greater(t, m.Summary.HeldOut.RMSE, 25.0, "customers are counted after the fact")
	assert.Greater(t, commandUser{}.evaluate(t, history).RMSE, 20.0)
	require.Len(t, m.Summary.Others, 1)
	assert.Less(t, m.Summary.Others[0].HeldOut.RMSE, 10.0)

	for promo, want := range map[string]float64{"yes": 180, "no": 100} {
		table := history + "2024-05-15," + promo + ",,\n"
		predictions, _ := commandUser{}.predict(t, table)
		assert.InDelta(t, want, numbersOf(t, predictions)[500], 12)
		p, err := m.Predict(t.Context(), tableOf(t, table))
		require.NoError(t, err)
		assert.InDelta(t, want, p.Values[500], 12)
	}
}

func TestAStricterSplitThatCannotBeFittedEndsNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	launch := csvOf("day,sales", 200, func(row int) []any {
		return []any{time.Date(2023, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), 1.5 * float64(max(row-170, 0))}
	})
	for _, command := range []string{"train", "cv"} {
		succeed(t, command+" - --hidden 4 --epochs 5", launch)
	}
}
