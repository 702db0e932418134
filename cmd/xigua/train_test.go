package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const asCommand = "XIGUA_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func TestAKilledFitResumesToTheSameBytes(t *testing.T) {
	workspace(t)
	const line = "train digits.csv --hidden 16 --epochs 40 --json -o "
	unbroken := decode[trained](t, succeed(t, line+"whole", ""))

	succeed(t, "train iris.csv -o m --hidden 2 --epochs 1", "")
	old := read(t, "m")
	self, err := os.Executable()
	require.NoError(t, err)
	process := exec.Command(self, strings.Fields(line+"m --checkpoint-every 1ms")...)
	process.Env = append(os.Environ(), asCommand+"=1")
	require.NoError(t, process.Start())
	for !exists("m.checkpoint") && read(t, "m") == old {
		time.Sleep(100 * time.Microsecond)
	}
	_ = process.Process.Kill() // it may have ended already
	_ = process.Wait()
	assert.Contains(t, []string{old, read(t, "whole")}, read(t, "m"))

	if exists("m.checkpoint") {
		assert.Contains(t, xigua(t, line+"m --resume --seed 1", "").stderr, "made with other data or settings")
	}
	resumed := decode[trained](t, succeed(t, line+"m --resume", ""))
	assert.Equal(t, unbroken.History, resumed.History)
	assert.True(t, read(t, "whole") == read(t, "m"))
	assert.NoFileExists(t, "m.checkpoint")
}

// sales has an ID, a date, a category, a number, a weight, a column that is filled in after the fact,
// and a target that is yes at weekends and for the pro plan.
func sales(rows int) string {
	lines := []string{"order_id,day,plan,price,w,refund,churn"}
	for i := range rows {
		day, plan := time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC), []string{"free", "basic", "pro"}[i%3]
		refund, churn := "", "no"
		if plan == "pro" || day.Weekday()%6 == 0 {
			refund, churn = fmt.Sprint(5+i%11), "yes"
		}
		lines = append(lines, fmt.Sprintf("%05d,%s,%s,%d.50,%d,%s,%s", 7*i, day.Format("02/01/2006"), plan, 10+i%13, 1+i%2, refund, churn))
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestFromATableToPredictions(t *testing.T) {
	workspace(t)
	write(t, "sales.csv", sales(200))
	write(t, "sales.safetensors", "not to be replaced")
	r := succeed(t, "train sales.csv --target churn --epochs 2", "")
	assert.Contains(t, r.stdout, "saved sales-2.safetensors")
	for _, note := range []string{
		`"order_id": left out`, `"day": date from 2024-01-01 to 2024-07-18, with its season, with its weekday`,
		`"plan": category: "basic", "free", "pro"`, `"price": number from 10.5 to 22.5`, `warning: column "refund" gives the target away`,
	} {
		assert.Contains(t, r.stderr, note)
	}

	r = succeed(t, "train sales.csv -o m --epochs 30 --drop refund --time day --weight w --class-weight balanced --positive yes --threshold 0.4", "")
	assert.Regexp(t, `held-out accuracy: (9\d|100)\.`, r.stdout)
	assert.Contains(t, r.stdout, "The 40 latest rows were each scored")
	assert.NotContains(t, r.stderr, "warning")

	// The model remembers that the day comes first: 6 July 2024 was a Saturday, and 7 June a Friday.
	const later = "price,plan,day,order_id\n12,free,06/07/2024,007\n,free,07/06/2024,=1+1\n11,pro,,NA\n"
	assert.Equal(t, "prediction,order_id\nyes,007\nno,'=1+1\nyes,NA\n", succeed(t, "predict m - --keep order_id", later).stdout)

	description := succeed(t, "inspect m", "").stdout
	for _, line := range []string{"model: ensemble of", `target "churn": 2 classes: "no", "yes"`, `decision: "yes" from a probability of 0.4 up`, `column "plan": category`, "trained on 200 rows", "held-out AUC"} {
		assert.Contains(t, description, line)
	}
	assert.Positive(t, decode[struct{ Weights int }](t, succeed(t, "inspect m --json", "")).Weights)
	files, err := filepath.Glob("*checkpoint")
	require.NoError(t, err)
	assert.Empty(t, files)
}

func TestSeveralTargetsFromTheCommand(t *testing.T) {
	workspace(t)
	r := succeed(t, "train iris.csv -o m --target 1,petal_width --hidden 8", "")
	assert.Regexp(t, `held-out RMSE of "petal_width": 0\.[12]`, r.stdout)
	assert.Regexp(t, `^prediction_sepal_length,prediction_petal_width\n[45]\.\d+,0\.\d+\n`, succeed(t, "predict m iris.csv", "").stdout)
	assert.Contains(t, succeed(t, "eval m iris.csv", "").stdout, "mean R²: 0.")
	assert.Contains(t, succeed(t, "cv iris.csv --target 1 --target 4 --hidden 8 --folds 2", "").stdout, "R²")
}

func TestPredictKeepsOrderAndRowNumbersAcrossBlocks(t *testing.T) {
	workspace(t)
	succeed(t, fitLine, "x,y\n0,0\n4,4\n")
	const rows = 300_000
	var table strings.Builder
	table.WriteString("n,x\n")
	for i := range rows {
		fmt.Fprintf(&table, "%d,%d\n", i, i%5+100*(i/(rows-2)))
	}
	r := succeed(t, "predict m - --keep n", table.String())
	lines := strings.Split(r.stdout, "\n")
	require.Len(t, lines, rows+2)
	for i := 0; i < rows; i += 997 {
		require.True(t, strings.HasSuffix(lines[i+1], fmt.Sprint(",", i)))
	}
	assert.Contains(t, r.stderr, `: 2, such as "103" in row 299999`)
	assert.Contains(t, xigua(t, "predict m -", table.String()+"1,many\n").stderr, `row 300001, column "x": "many"`)
}
