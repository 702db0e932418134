package weights

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"
)

func TestAPackedTensorActsAsARowMajorSlice(t *testing.T) {
	dtypes := rapid.SampledFrom([]tensor.Dtype{tensor.Float32, tensor.Float64})
	rapid.Check(t, func(t *rapid.T) {
		shape := ir.Shape(append(rapid.SliceOfN(rapid.IntRange(1, 4), 0, 3).Draw(t, "rows"), rapid.IntRange(1, 200).Draw(t, "cols")))
		span := func() (from, to int) {
			from = rapid.IntRange(0, shape.Size()).Draw(t, "from")
			return from, rapid.IntRange(from, shape.Size()).Draw(t, "to")
		}
		p, want := NewBounded(dtypes.Draw(t, "dtype"), shape), make([]float64, shape.Size())
		for round := range 3 {
			from, to := span()
			for i := from; i < to; i++ {
				want[i] = float64(3*i + round)
			}
			p.WriteAt(want[from:to], from)
		}
		for _, form := range []*Packed{p, p.laidOut(), p.In(dtypes.Draw(t, "other dtype")), Pack(p.Dense())} {
			from, to := span()
			part := make([]float64, to-from)
			form.ReadAt(part, from)
			require.Equal(t, want[from:to], part)
			all, err := translate.Numbers[float64](form, nil)
			require.NoError(t, err)
			require.Equal(t, want, all)
		}
	})
}

func TestAClaimedShapeGetsNoPaddingUntilItIsDeclared(t *testing.T) {
	shape := ir.Shape{1 << 18, 1}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	column := NewBounded(tensor.Float32, shape)
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(5*shape.Size()))

	column.WriteAt([]float64{7}, 1)
	set := NewSet(tensor.Float32, 0).Packed()
	require.NoError(t, set.Put("w", column))
	declared, err := set.Declare("w", nil, shape)
	require.NoError(t, err)
	require.False(t, declared.(*Packed).isFlat)
	require.Equal(t, []float32{0, 7, 0}, declared.Data().([]float32)[:3])
}

func TestPackedSetsShareBuffersButNotChanges(t *testing.T) {
	shape := ir.Shape{2}
	first := NewSet(tensor.Float64, 0).Packed()
	for _, name := range []string{"kept", "replaced"} {
		require.NoError(t, first.Put(name, Pack(translate.NewDense(tensor.Float32, []float64{1, 2}, shape))))
	}
	second := first.Packed()
	require.NoError(t, second.Put("replaced", New(tensor.Float64, shape)))
	require.ErrorContains(t, second.Put("kept", New(tensor.Float64, ir.Shape{3})), "has shape")
	first.RowMajor().Value("replaced").Data().([]float64)[0] = 9

	require.Same(t, first.Value("kept"), second.Value("kept"))
	require.Equal(t, []float64{1, 2}, first.Value("replaced").Data())
	require.Equal(t, []float64{0, 0}, second.Value("replaced").Data())
}
