package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func hourlyLoad(hour int) float64 { return 100 + 20*math.Sin(math.Pi*float64(hour)/4) }

// hourly is a series with its newest row first.
func hourly(rows int) string {
	var text strings.Builder
	text.WriteString("hour,load\n")
	for i := rows - 1; i >= 0; i-- {
		fmt.Fprintf(&text, "%s,%.3f\n", time.Date(2001, 1, 1, i, 0, 0, 0, time.UTC).Format(time.DateTime), hourlyLoad(i))
	}
	return text.String()
}

func predictions(t *testing.T, r result) (values []float64) {
	t.Helper()
	for _, line := range strings.Fields(r.stdout)[1:] {
		value, err := strconv.ParseFloat(strings.Split(line, ",")[0], 64)
		require.NoError(t, err)
		values = append(values, value)
	}
	return values
}

func TestForecastingASeriesWithItsNewestRowFirst(t *testing.T) {
	workspace(t)
	write(t, "load.csv", hourly(300))
	r := succeed(t, "train load.csv --model elman --window 8 --hidden 8 --epochs 60 -o m --report r.html", "")
	assert.Regexp(t, `held-out RMSE: 0\.\d+ \(repeating the last value: 10\.`, r.stdout)
	assert.Contains(t, r.stdout, "The 60 latest rows took no part in the fit.")
	assert.Contains(t, read(t, "r.html"), "Repeating the last value")
	assert.Contains(t, succeed(t, "eval m load.csv --json", "").stdout, `"last_value":`)
	assert.InDeltaSlice(t, []float64{hourlyLoad(300), hourlyLoad(301), hourlyLoad(302)}, predictions(t, succeed(t, "forecast m load.csv --steps 3", "")), 1)
	assert.Equal(t, "prediction\n", succeed(t, "predict m -", "hour,load\n").stdout)

	rows := 130_000 // more than the reader's block
	if testing.Short() {
		rows = 300
	}
	values := predictions(t, succeed(t, "predict m -", hourly(rows)))
	require.Len(t, values, rows)
	slices.Reverse(values)
	for hour := 8; hour < rows; hour++ {
		require.InDelta(t, hourlyLoad(hour), values[hour], 1, hour)
	}
}

func TestASeriesMayBeTheOnlyColumn(t *testing.T) {
	workspace(t)
	series := "level\n" + strings.Repeat("2\n7\n4\n", 30)
	succeed(t, "train - --model gru --window 6 -o m", series)
	assert.Less(t, decode[scores](t, succeed(t, "eval m - --json", series)).RMSE, 1.0)
	assert.InDeltaSlice(t, []float64{2, 7}, predictions(t, succeed(t, "forecast m - --steps 2", series)), 0.3)
}

func TestOtherNetworksReportButAreNotDrawn(t *testing.T) {
	workspace(t)
	write(t, "load.csv", hourly(50))
	for layer, line := range map[string]string{
		"conv2": "digits.csv --model lenet --shape 8,8", "hidden": "iris.csv --model rbf --hidden 5", "hidden1": "load.csv --model lstm",
	} {
		succeed(t, "train --epochs 1 -o m --report r.html "+line, "")
		assert.Contains(t, succeed(t, "inspect m", "").stdout, "\n"+layer)
		for _, refused := range []string{"plot network m -o n.svg", "gradcheck m"} {
			assert.Contains(t, xigua(t, refused, "").stderr, "only fully connected layers")
		}
	}
	succeed(t, "cv digits.csv --model lenet --shape 8,8 --epochs 1 --folds 2", "")
	succeed(t, "cv iris.csv --model rbf --hidden 3 --hidden 9 --epochs 5 --folds 2 -o m", "")
	write(t, "xor.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
	succeed(t, "train xor.csv --model rbf -o m", "")
	assert.Contains(t, succeed(t, "plot regions m xor.csv -o -", "").stdout, "rbf")
}

func TestOtherNetworksNameWhatIsWrong(t *testing.T) {
	workspace(t)
	write(t, "load.csv", hourly(50))
	write(t, "gap.csv", hourly(50)+"2000-12-25 00:00:00,1\n")
	succeed(t, "train iris.csv --model rbf --epochs 1 -o rbf", "")
	succeed(t, "train gap.csv --model gru --gaps ignore --epochs 1 -o gru", "")
	for line, want := range map[string]string{
		"train digits.csv --model lenet":           "needs --shape",
		"train digits.csv --model lenet --shape 8": "a shape such as",
		"train iris.csv --model rbf --hidden 3,3":  "one number, of the centres",
		"train iris.csv --window 3":                "--window does not apply",
		"train gap.csv --model lstm":               "or train with --gaps ignore",
		"cv load.csv --model lstm":                 "cannot be cross-validated",
		"forecast rbf iris.csv":                    "kind rbf cannot forecast",
		"forecast gru load.csv --steps 0":          "from 1 to 100000",
	} {
		r := xigua(t, line, "")
		assert.Equal(t, exitFailure, r.status, line)
		assert.Contains(t, r.stderr, want)
	}
}
