package main

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

type result struct {
	status         int
	stdout, stderr string
}

// xigua runs a command line whose arguments have no spaces.
func xigua(t *testing.T, line, stdin string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), strings.Fields(line), strings.NewReader(stdin), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

func succeed(t *testing.T, line, stdin string) result {
	t.Helper()
	r := xigua(t, line, stdin)
	require.Zero(t, r.status, r.stderr)
	return r
}

func decode[T any](t *testing.T, r result) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(r.stdout), &value))
	return value
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// workspace moves to an empty folder with copies of the samples.
func workspace(t *testing.T) {
	t.Helper()
	iris, digits := read(t, "../../samples/iris.csv"), read(t, "../../samples/digits.csv")
	t.Chdir(t.TempDir())
	write(t, "iris.csv", iris)
	write(t, "digits.csv", digits)
}

type scores struct {
	Rows           int
	Accuracy, RMSE float64
}

type trained struct {
	Architecture struct{ Hidden []int }
	History      train.History
	Trained      scores
	HeldOut      *scores `json:"held_out"`
}

func TestDigitsWithNoFlags(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains two dozen networks")
	}
	workspace(t)
	r := succeed(t, "train digits.csv", "")
	assert.Contains(t, r.stdout, "saved digits.safetensors")
	assert.Regexp(t, `held-out accuracy: (9[5-9]|100)\.\d\d% \(constant guess: 10\.`, r.stdout)
	assert.Contains(t, r.stdout, "took no part in fitting or choosing. The saved model was then trained on every row (1797)")
	assert.Contains(t, r.stderr, "task: classify into 10 classes")
	assert.Contains(t, r.stderr, graph.Tier())
}

func TestPredictionsAgreeWithEval(t *testing.T) {
	workspace(t)
	succeed(t, "train iris.csv -o m --hidden 8 --epochs 10", "")
	r := succeed(t, "predict m iris.csv --proba", "")
	rows, err := csv.NewReader(strings.NewReader(r.stdout)).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 151)
	assert.Equal(t, []string{"prediction", "p_setosa", "p_versicolor", "p_virginica"}, rows[0])

	asJSON := decode[struct {
		Rows []struct {
			Prediction    string
			Probabilities []float64
		}
	}](t, succeed(t, "predict m - --proba --json", read(t, "iris.csv")))
	right := 0.0
	for i, row := range rows[1:] {
		if "p_"+row[0] == rows[0][1+i/50] {
			right++
		}
		p, err := strconv.ParseFloat(row[2], 64)
		require.NoError(t, err)
		assert.InDelta(t, asJSON.Rows[i].Probabilities[1], p, 1e-7)
		assert.Equal(t, asJSON.Rows[i].Prediction, row[0])
	}
	assert.Equal(t, scores{Rows: 150, Accuracy: right / 150}, decode[scores](t, succeed(t, "eval m iris.csv --json", "")))
	assert.Contains(t, succeed(t, "eval m iris.csv", "").stdout, "(constant guess: 33.33%)")
}

func TestFlagsShapeTheFit(t *testing.T) {
	workspace(t)
	const base = "train iris.csv -o m --json --hidden 6,5 --epochs 3 "
	got := decode[trained](t, succeed(t, base+"--validation 0 --optimizer sgd --lr 0.25", ""))
	assert.Equal(t, []int{6, 5}, got.Architecture.Hidden)
	assert.Equal(t, 150, got.Trained.Rows)
	assert.Nil(t, got.HeldOut)
	require.Len(t, got.History.Epochs, 3)
	assert.InDelta(t, 0.25, got.History.Epochs[2].Rate, 0)
	assert.Equal(t, 45, decode[trained](t, succeed(t, base+"--validation 0.3", "")).HeldOut.Rows)

	seen := map[string]string{}
	for _, flags := range []string{
		"", "--seed 1", "--batch 7", "--lr 0.1", "--activation tanh", "--activation sigmoid", "--hidden none", "--drop 1",
		"--optimizer sgd", "--optimizer momentum", "--optimizer adam", "--optimizer adamw", "--optimizer sparseadam", "--target 1",
	} {
		succeed(t, base+flags, "")
		earlier, same := seen[read(t, "m")]
		assert.False(t, same, "%q gives the model of %q", flags, earlier)
		seen[read(t, "m")] = flags
	}
	succeed(t, base+"--seed 1", "")
	assert.Equal(t, "--seed 1", seen[read(t, "m")])
}

func TestRegressionOnAMessyTable(t *testing.T) {
	workspace(t)
	const table = "id;y;x\n1;-3;-1,5\n2;-1;-0,5\n3;;7\n4;1;0,5\n5;4;2\n6;2;1\n"
	r := succeed(t, "train - -o m --target y --task regress --hidden none --optimizer sgd", table)
	assert.Contains(t, r.stderr, "task: regress")
	assert.Contains(t, r.stderr, `column "id": left out`)
	assert.Contains(t, r.stderr, "no target: 1")
	assert.Contains(t, r.stdout, "No rows were held out")
	assert.Regexp(t, `^prediction\n-(4\.999|5\.000)\d*\n$`, succeed(t, "predict m -", "x\n-2.5\n").stdout)
	assert.Less(t, decode[scores](t, succeed(t, "eval m - --json", table)).RMSE, 1e-3)
	assert.NotContains(t, succeed(t, "train - -o m --target 2 --use 1", table).stderr, `"id": left out`)
}

func TestPerceptronReportsItself(t *testing.T) {
	workspace(t)
	r := succeed(t, "train - -o m --model perceptron", "a,b,xor\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
	assert.Contains(t, r.stdout, "did not converge")
	assert.Contains(t, r.stdout, "misclassify 1 of 4")
	const and = "a,b,and\n0,0,0\n0,1,0\n1,0,0\n1,1,1\n"
	r = succeed(t, "train - -o m --model perceptron", and)
	assert.Regexp(t, `converged in epoch \d+.*\nhyperplane for "1": \+[\d.]+\*"a" \+[\d.]+\*"b" >= [\d.]+\n`, r.stdout)
	assert.Equal(t, "prediction\n0\n0\n0\n1\n", succeed(t, "predict m -", and).stdout)
	assert.Contains(t, xigua(t, "predict m - --proba", and).stderr, "no probabilities")
}

func TestGzippedImages(t *testing.T) {
	workspace(t)
	var images bytes.Buffer
	zip := gzip.NewWriter(&images)
	_, err := io.WriteString(zip, "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x02"+"\xff\x00\x00\xff\xf0\x10")
	require.NoError(t, err)
	require.NoError(t, zip.Close())
	write(t, "images.gz", images.String())
	write(t, "labels", "\x00\x00\x08\x01\x00\x00\x00\x03"+"\x07\x02\x07")
	assert.Contains(t, xigua(t, "train images.gz -o m", "").stderr, "--labels")
	assert.Contains(t, xigua(t, "train images.gz --labels labels -o labels", "").stderr, "would replace the input")
	succeed(t, "train images.gz --labels labels -o m", "")
	assert.Equal(t, "prediction\n7\n2\n7\n", succeed(t, "predict m images.gz", "").stdout)
	assert.Contains(t, succeed(t, "eval m images.gz --labels labels", "").stdout, "accuracy: 100.00%")
}

func TestFormulasStayText(t *testing.T) {
	workspace(t)
	const table = "x,=y()\n-2,=1+1\n0,-5\n2,@SUM(A1)\n"
	succeed(t, "train - -o m --header yes --task classify --text 2", table)
	assert.Equal(t, "prediction\n'=1+1\n-5\n'@SUM(A1)\n", succeed(t, "predict m - --header yes", table).stdout)
	for _, cell := range []string{"-1", "+2.5", "-1e-3", "-1,5", "-", "+", "a=b", ""} {
		assert.Equal(t, cell, inert(cell))
	}
	for _, cell := range []string{"=A1", "+A1", "-A1", "-1+2", "@x", "\t=1", "-inf"} {
		assert.Equal(t, "'"+cell, inert(cell))
	}
}

func TestFailuresNameTheirCause(t *testing.T) {
	workspace(t)
	succeed(t, "train iris.csv -o m --epochs 1", "")
	model, iris := read(t, "m"), read(t, "iris.csv")
	write(t, "cut", model[:len(model)/2])
	write(t, "other.csv", "a,b\n1,2\n")
	write(t, "spaces.txt", "1 2 3\n4 5 6\n7 8 9\n")
	write(t, "gbk.csv", "a,b\n1,\xca\xc7\n2,\xb7\xf1\n")
	const fit = "train iris.csv -o m "
	for line, want := range map[string]string{
		"fly":                                        `unknown command "fly"`,
		"train":                                      "xigua train DATA",
		"train iris.csv -o -":                        "-o MODEL",
		"train none.csv -o m":                        "none.csv",
		"train none.csv -o no/folder":                "cannot write to no/folder",
		"train iris.csv -o ./iris.csv":               "would replace the input",
		fit + "--report no/folder.html":              "--report: cannot write to no/folder.html",
		fit + "--report iris.csv":                    "must name a file that ends in .html",
		"train iris.csv -o a.html --report ./a.html": "would replace the input a.html",
		fit + "--hidden 16,16 --optimizer adam --lr 3000 --validation 0": "no better than a constant guess; try a lower learning rate",
		fit + "--model ensemble --lr 1":                                  "--lr does not apply to --model ensemble",
		fit + "--threshold 1":                                            `--threshold is "1"`,
		fit + "--positive setosa":                                        "probabilities of two classes",
		fit + "--class-weight 3":                                         `--class-weight is "3"`,
		fit + "--class-weight rose=2":                                    `"rose" is not one of the classes`,
		fit + "--weight species":                                         "cannot have a second role",
		fit + "--target 1 --weight species":                              `row 1, column "species": "setosa" is not a number`,
		fit + "--target 1,species":                                       `"setosa" is not a number`,
		fit + "--time 1 --group 2":                                       "not by both",
		"predict m iris.csv --keep id":                                   `no column "id"`,
		fit + "--drop species":                                           "cannot be dropped",
		"train iris.csv -o digits.csv":                                   "is not a xigua model",
		fit + "--model bp --lr 1e6 --epochs 3":                           "saturated",
		"inspect cut":                                                    "cut short",
		"train gbk.csv -o m":                                             "with --encoding,",
		fit + "--colour":                                                 "unknown flag: --colour",
		fit + "--lr 0":                                                   `--lr is "0"`,
		fit + "--lr NaN":                                                 `--lr is "NaN"`,
		fit + "--batch 0":                                                `--batch is "0"`,
		fit + "--epochs -3":                                              `--epochs is "-3"`,
		fit + "--validation -1":                                          `--validation is "-1"`,
		fit + "--validation 0.001":                                       "of 150 rows would hold out 0",
		fit + "--hidden 8,x":                                             `--hidden is "8,x"`,
		fit + "--hidden 8,-1":                                            "hidden layer 2 has -1 units",
		fit + "--optimizer lion":                                         `--optimizer is "lion"`,
		fit + "--model tree":                                             `--model is "tree"`,
		fit + "--model perceptron --hidden 3":                            "--hidden does not apply",
		fit + "--target colour":                                          `iris.csv: there is no column "colour"`,
		fit + "--separator ab":                                           "one character",
		fit + "--header maybe":                                           "--header must be",
		fit + "--optimizer sgd --lr 1e30":                                "diverged",
		fit + "--lambda 0.9":                                             "--lambda does not apply to --model mlp",
		fit + "--model bp --optimizer adam":                              "--optimizer does not apply to --model bp",
		fit + "--model perceptron --patience 3":                          "--patience does not apply",
		fit + "--model bp --lambda 0":                                    `--lambda is "0"`,
		fit + "--model bp --init 1":                                      `--init is "1"`,
		fit + "--search restarts:0":                                      `--search is "restarts:0"`,
		fit + "--validation 0 --patience 3":                              "validation is turned off",
		fit + "--target 1 --max-error-rate 0":                            "no error rate",
		"cv iris.csv --folds 151":                                        "150 rows into 151 folds",
		"cv iris.csv --folds 0":                                          `--folds is "0"`,
		"cv iris.csv --random 0":                                         "--random is 0",
		"cv iris.csv --lr 0.1,0.2":                                       "one number",
		"cv iris.csv -o iris.csv":                                        "would replace the input",
		"cv iris.csv --model bp --model mlp --lambda 1":                  "--lambda does not apply to --model mlp",
		"predict m":                                                      "xigua predict MODEL DATA",
		"predict cut iris.csv":                                           "cut: the model file is cut short",
		"predict iris.csv m":                                             "iris.csv: not a xigua model",
		"predict m other.csv":                                            `no column "sepal_length"`,
		"eval m other.csv":                                               `no column "species"`,
	} {
		r := xigua(t, line, "")
		assert.Equal(t, exitFailure, r.status, line)
		assert.Empty(t, r.stdout, line)
		assert.Contains(t, r.stderr, want, line)
		assert.NotContains(t, r.stderr, "Usage", line)
	}
	assert.True(t, model == read(t, "m"))
	assert.Equal(t, iris, read(t, "iris.csv"))
	succeed(t, "train gbk.csv -o m --encoding gbk", "")
	assert.Equal(t, "prediction\n是\n否\n", succeed(t, "predict m gbk.csv --encoding gbk", "").stdout)
	succeed(t, "train spaces.txt -o m", "")
}

func TestRedirectedInputIsNotReplaced(t *testing.T) {
	workspace(t)
	stdin, err := os.Open("iris.csv")
	require.NoError(t, err)
	defer stdin.Close()
	var stderr strings.Builder
	assert.Equal(t, exitFailure, run(t.Context(), strings.Fields("train - -o iris.csv"), stdin, io.Discard, &stderr))
	assert.Contains(t, stderr.String(), "would replace the input")
}

// interrupter cancels at the first note, which comes just before the fit.
type interrupter struct{ cancel func() }

func (i interrupter) Write(p []byte) (int, error) {
	i.cancel()
	return len(p), nil
}

func TestAnInterruptLeavesTheOldModel(t *testing.T) {
	workspace(t)
	succeed(t, "train iris.csv -o m --hidden 2 --epochs 1", "")
	old := read(t, "m")
	ctx, cancel := context.WithCancel(t.Context())
	assert.Equal(t, exitInterrupted, run(ctx, strings.Fields("train iris.csv -o m"), nil, io.Discard, interrupter{cancel}))
	assert.Equal(t, old, read(t, "m"))
	names, err := filepath.Glob("*")
	require.NoError(t, err)
	assert.Equal(t, []string{"digits.csv", "iris.csv", "m"}, names)
}

func TestProgress(t *testing.T) {
	state := train.Progress{Step: 5, Steps: 20, Epochs: []train.Epoch{{Loss: 0.5, ValidationLoss: 0.75}}}
	describe := func() string { return describeProgress(state) }
	var log strings.Builder
	(&progressLines{w: &log}).update(state.Step, state.Steps, describe)
	assert.Equal(t, "25%: epoch 1, loss 0.5000, held-out 0.7500\n", log.String())

	bar := &progressBar{w: io.Discard}
	bar.update(state.Step, state.Steps, describe)
	assert.EqualValues(t, 5, bar.bar.Current())
	bar.finish() // it must not wait for the steps that early stopping skipped
	assert.True(t, bar.bar.Aborted())
}
