package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClassesAreListed(t *testing.T) {
	workspace(t)
	table := "x,y\n" + strings.Repeat("1,Yes\n2,No\n1,Yes\n2,no\n3,No\n", 20)
	for _, line := range []string{"train - -o m --epochs 1", "cv - --epochs 1"} {
		assert.NotContains(t, succeed(t, line, table).stderr, "typo")
		notes := succeed(t, line, table+"1,Yse\n").stderr
		assert.Contains(t, notes, `classes: "No" (60), "Yes" (40), "Yse" (1)`)
		assert.Contains(t, notes, "may be a typo: \"Yse\" (1)\n")
	}
}

func TestBPUsuallyLearnsXOR(t *testing.T) {
	workspace(t)
	const line, xor = "train - -o m --model bp --hidden 2 ", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
	solved := 0
	for seed := range 10 {
		if r := succeed(t, line+"--seed "+strconv.Itoa(seed), xor); strings.Contains(r.stdout, "accuracy: 100.00%") {
			assert.NotContains(t, r.stderr, "--search restarts")
			solved++
		}
	}
	assert.GreaterOrEqual(t, solved, 7)
	assert.Contains(t, succeed(t, line+"--epochs 5", xor).stderr, "--search restarts")
}

func TestAdvice(t *testing.T) {
	workspace(t)
	for line, want := range map[string]string{
		"train iris.csv -o m --model bp --epochs 20 --lambda 0.9": "--lambda closer to 1",
		"cv iris.csv --model bp --epochs 20 --lambda 0.9":         "--lambda closer to 1",
		"cv iris.csv --lr 0.1,0.5":                                "repeat the flag: --lr 0.1 --lr 0.5",
		"train iris.csv -o m --model perceptron --search genetic": "cannot help a perceptron",
	} {
		assert.Contains(t, xigua(t, line, "").stderr, want, line)
	}
	assert.Contains(t, xigua(t, "plot loss m -o -", "").stderr, "a model file holds no losses")
}
