package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const fitLine = "train - -o m --task regress --hidden none --optimizer sgd"

func predicted(t *testing.T, flags, table string) []float64 {
	t.Helper()
	var values []float64
	for _, row := range decode[struct {
		Rows []struct{ Prediction float64 }
	}](t, succeed(t, "predict m - --json "+flags, table)).Rows {
		values = append(values, row.Prediction)
	}
	return values
}

func TestTheModelRemembersItsDecimalMark(t *testing.T) {
	workspace(t)
	succeed(t, fitLine, "x;z;y\n1.000;0,5;1.000\n9.000;0,5;9.000\n400;0,5;400\n") // y = x
	for table, want := range map[string]float64{
		"x;z\n8.500;1\n": 8500, "x;z\n8.500;1\n100;0,5\n": 8500, "x,z\n1.333,1\n": 1333, "x\tz\n8,500\t1\n": 8.5, "x,z\n8500.5,1\n": 8500.5,
	} {
		assert.InDelta(t, want, predicted(t, "", table)[0], 0.1, table)
	}
	const otherMark = "x,z\n8.500,0.5\n"
	assert.Contains(t, xigua(t, "predict m -", otherMark).stderr, `row 1, column "x": "8.500" is one number with this file's decimal mark`)
	assert.InDelta(t, 8.5, predicted(t, "--decimal .", otherMark)[0], 0.1)
	assert.Less(t, decode[scores](t, succeed(t, "eval m - --json", "x;z;y\n8.500;1;8.500\n")).RMSE, 0.1)

	succeed(t, fitLine, "x,z,y\n1000,1,1000\n9000,1,9000\n")
	assert.InDelta(t, 1300, predicted(t, "", "x;z\n1,300;1\n")[0], 0.1)
}

func TestPredictAnswersEveryRow(t *testing.T) {
	workspace(t)
	succeed(t, fitLine, "x,c,y\n0,red,0\n4,red,4\n")
	got := predicted(t, "", "x,c\n1,red\n,\n3,red\n")
	require.Len(t, got, 3)
	assert.InDelta(t, 3, got[2], 0.01)
	assert.Equal(t, "prediction\n", succeed(t, "predict m -", "x,c\n").stdout)
	assert.JSONEq(t, `{"targets": ["y"], "classes": null, "rows": []}`, succeed(t, "predict m - --json", "x,c\n").stdout)
	assert.Contains(t, xigua(t, "predict m -", "x,d\n").stderr, `no column "c"`)

	assert.Empty(t, succeed(t, "predict m -", "x,c\n5,Red\n").stderr)
	assert.Equal(t, `warning: column "x" has numbers far outside the training range of 0 to 4: 1, such as "1e30" in row 2
warning: column "c" has categories that the model does not know, taken as missing: 2, such as "blue" in row 1
`, succeed(t, "predict m -", "x,c\n1,blue\n1e30,pink\n").stderr)
}

func TestTheModelRemembersWhatMeansMissing(t *testing.T) {
	workspace(t)
	const table = "x,z,y\n0,1,0\n4,broken,4\n-999,1,2\n1,1,-999\n"
	succeed(t, fitLine+" --missing -999 --number z", table)
	assert.InDeltaSlice(t, []float64{2, 3}, predicted(t, "", "x,z\n-999.0,1\n3,stuck\n"), 0.01)
	assert.Equal(t, 3, decode[scores](t, succeed(t, "eval m - --json", table)).Rows)
}

func TestAFileWithNoHeaderKeepsItsColumnsInPlace(t *testing.T) {
	workspace(t)
	succeed(t, fitLine+" --target 2 --weight 5", "1.5,3,9,0.5,1\n2.5,1,7,-1.5,2\n0.5,1,8,0.5,1\n4.5,6,8,0.5,3\n3.5,0,1,-4.5,1\n")
	want := predicted(t, "", "1.5,3,9,0.5,1\n")
	assert.Equal(t, want, predicted(t, "", "1.5,9,0.5,1\n"))
	assert.Contains(t, xigua(t, "predict m -", "1.5,9,0.5\n").stderr, "needs the 5 of the training file")
}
