package data

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func fitTarget(t *testing.T, target *Column, task Task) *TargetEncoder {
	e, err := FitTarget(target, nil, task)
	require.NoError(t, err)
	return reloaded(t, e)
}

func TestTaskAndClassOrder(t *testing.T) {
	assert.Equal(t, []string{"-1", "2", "10"}, fitTarget(t, parsed("y", "10", "2", "-1", "2.0"), Auto).Classes)
	assert.Equal(t, []string{"2", "10", "a"}, fitTarget(t, Texts("y", []string{"a", "10", "2"}), Auto).Classes)
	assert.Equal(t, Classify, fitTarget(t, parsed("y", slices.Repeat(counting(20), 2)...), Auto).Task)
	assert.Equal(t, Regress, fitTarget(t, parsed("y", slices.Repeat(counting(21), 2)...), Auto).Task)
	assert.Equal(t, Regress, fitTarget(t, parsed("y", counting(20)...), Auto).Task)
	assert.Equal(t, Regress, fitTarget(t, parsed("y", "0", "0.5"), Auto).Task)
	assert.Len(t, fitTarget(t, parsed("y", counting(21)...), Classify).Classes, 21)
}

func TestClassAbsentFromTrainingRowsKeepsItsColumn(t *testing.T) {
	y := Texts("y", []string{"c", "b", "a"})
	e, err := FitTarget(y, []int{0, 1}, Auto)
	require.NoError(t, err)
	m, err := EncodeTarget[float32](e, y)
	require.NoError(t, err)
	assert.Equal(t, []float32{0, 0, 1, 0, 1, 0, 1, 0, 0}, m.Values)
	assert.ErrorContains(t, errorOf(EncodeBinary[float32](e, y)), "exactly two classes")
}

func TestNumericClassesMatchByValue(t *testing.T) {
	e := fitTarget(t, Numbers("y", []int{1, -1}), Auto)
	m, err := EncodeBinary[float64](e, parsed("y", "1.0", "-1.00", "+1"))
	require.NoError(t, err)
	assert.Equal(t, []float64{1, 0, 1}, m.Values)
	assert.ErrorContains(t, errorOf(e.Indices(parsed("y", "1", "0"))), `row 2, column "y": "0" is not one of the classes`)
}

func TestRegressionScalesAndDecodes(t *testing.T) {
	y := Numbers("y", []int{10, 30, 50})
	e, err := FitTarget(y, []int{0, 1}, Regress)
	require.NoError(t, err)
	m, err := EncodeTarget[float64](reloaded(t, e), y)
	require.NoError(t, err)
	assert.Equal(t, []float64{-1, 1, 3}, m.Values)
	assert.Equal(t, 50.0, e.Decode(3))
}

func TestUnusableTargets(t *testing.T) {
	assert.ErrorContains(t, errorOf(FitTarget(parsed("y", "a", "a"), nil, Auto)), `only one class, "a"`)
	assert.ErrorContains(t, errorOf(FitTarget(parsed("y", "a", "", "b"), nil, Auto)), `row 2 has no value for the target "y" (1 of 3`)
	assert.ErrorContains(t, errorOf(FitTarget(parsed("y", "a", "b"), nil, Regress)), `"a" is not a number`)
	assert.ErrorContains(t, errorOf(FitTarget(Texts("y", counting(50)), nil, Auto)), "50 different texts")
	assert.ErrorContains(t, errorOf(FitTarget(Images("y", []byte{1}, 1), nil, Auto)), "images")
	assert.ErrorContains(t, errorOf(FitTarget(parsed("y", "1"), nil, "rank")), "unknown task")
	e := fitTarget(t, parsed("y", "a", "b"), Auto)
	assert.ErrorContains(t, errorOf(e.Indices(parsed("y", "c"))), `"c" is not one of the classes seen in training: "a", "b"`)
}
