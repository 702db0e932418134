package models_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

func TestTheColumnsThatMatterAreFoundInAWideTable(t *testing.T) {
	random, x, y := rand.New(rand.NewPCG(1, 2)), data.NewMatrix[float64](1000, 451), make([]float64, 1000)
	for row := range x.Rows {
		for i := range x.Cols {
			x.Row(row)[i] = random.NormFloat64()
		}
		y[row] = 4*x.Row(row)[450] + 2*x.Row(row)[7] + x.Row(row)[200]
	}
	inputs, target := must(data.TableFromMatrix(x)), data.Numbers("y", y)
	m := must(models.MLP{Hidden: []int{}, Epochs: 40}.Fit(t.Context(), inputs, target))
	found := must(m.Diagnose(t.Context(), inputs, target)).Importance
	require.Equal(t, []string{"x451", "x8", "x201"}, []string{found[0].Column, found[1].Column, found[2].Column})
	require.LessOrEqual(t, len(found), 50)
}
