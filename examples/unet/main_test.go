package main

import (
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/train"
)

// overlap is the intersection over union of the mask and the pixels that score above the threshold.
func overlap(scores, mask graph.Tensor, threshold float32) float64 {
	var both, either float32
	inMask := mask.Float32s()
	for i, score := range scores.Float32s() {
		if score > threshold {
			both, either = both+inMask[i], either+1
		} else {
			either += inMask[i]
		}
	}
	return float64(both / either)
}

func TestTheSavedNetworkFindsDiscsAtTwoSizes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "unet.safetensors")
	_, err := learn(t.Context(), path)
	require.NoError(t, err)
	saved, err := train.Open[float32](path) // which needs none of the network's source
	require.NoError(t, err)
	for _, side := range []int{16, 40} {
		images := shapes(rand.New(rand.NewPCG(2, 0)), 50, side)
		outputs, err := saved.Run(images)
		require.NoError(t, err)
		logits := outputs["output"]
		require.Equal(t, images["mask"].Shape, logits.Shape)
		require.Greater(t, overlap(logits, images["mask"], 0), 0.75)
		for threshold := float32(0); threshold < 2; threshold += 0.1 {
			require.Less(t, overlap(images["image"], images["mask"], threshold), 0.5, "brightness alone")
		}
	}
}
