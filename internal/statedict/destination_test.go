package statedict

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/internal/tensorfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
	"pgregory.net/rapid"
)

// The tensors here span several chunks, which those from PyTorch in train/testdata do not.
func TestStackedTensorsAreSplitAndReordered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		parts, outputs := rapid.IntRange(1, 4).Draw(t, "parts"), rapid.IntRange(1, 90).Draw(t, "outputs")
		channels, places := rapid.IntRange(1, 150).Draw(t, "channels"), rapid.IntRange(1, 9).Draw(t, "places")
		isReversed, size := rapid.Bool().Draw(t, "reversed"), outputs*channels*places
		stacked := make([]float32, parts*size)
		for i := range stacked {
			stacked[i] = float32(i)
		}
		content, err := binary.Append(nil, binary.LittleEndian, stacked)
		require.NoError(t, err)
		entry := tensorfile.Entry{Name: "w", TensorInfo: safetensors.TensorInfo{DType: safetensors.F32, DataOffsets: [2]uint64{0, uint64(len(content))}}}
		var destinations []destination
		for part := range parts {
			d := destination{source: source{offset: part * size}, param: weights.New(tensor.Float32, []int{places, channels, outputs})}
			if isReversed {
				d.places, d.channels = places, channels
			}
			destinations = append(destinations, d)
		}
		require.NoError(t, readTensors(bytes.NewReader(content), []tensorfile.Entry{entry}, map[string][]destination{"w": destinations}))

		for part, d := range destinations {
			got := make([]float64, size)
			d.param.ReadAt(got, 0)
			for i, value := range got {
				want := part*size + i
				if isReversed {
					place, channel, output := i/outputs/channels, i/outputs%channels, i%outputs
					want = ((part*outputs+output)*channels+channel)*places + place
				}
				if value != float64(want) {
					t.Fatalf("value %d of part %d is %v, not %d", i, part, value, want)
				}
			}
		}
	})
}
