package main

import (
	"errors"
	"io"
	"math"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
)

// bigramEntropy is the least loss that any model can reach which sees only the last byte.
func bigramEntropy(text string) (nats float64) {
	pairs, firsts := map[string]float64{}, map[byte]float64{}
	for i := range len(text) - 1 {
		pairs[text[i:i+2]]++
		firsts[text[i]]++
	}
	for pair, count := range pairs {
		nats -= count * math.Log(count/firsts[pair[0]])
	}
	return nats / float64(len(text)-1)
}

func TestLearnsTheStoryByHeart(t *testing.T) {
	s := train.NewSession[float32](1)
	require.NoError(t, learn(t.Context(), s, strings.NewReader(story), 300))

	windows := graph.NewTensor([]byte(story[span:span+7*(span+1)]), 7, -1)
	loss, err := s.Function(func(b *graph.Builder) *gorgonia.Node {
		window := b.Ints("text", "batch, steps")
		return layers.CrossEntropy(b, llama(b, b.SliceAlong(window, 1, 0, -1), 0), b.SliceAlong(window, 1, 1, graph.End))
	}).Run(graph.Tensors{"text": windows})
	require.NoError(t, err)
	require.Less(t, loss.Float64s()[0], bigramEntropy(story)/4)

	written, err := write(s, "Her son asks how", 0)
	require.NoError(t, err)
	require.Len(t, written, span)
	require.Contains(t, story, written[:40])
}

func TestAnErrorOfTheReaderEndsTheFit(t *testing.T) {
	broken := errors.New("broken disk")
	text := struct {
		io.Reader
		io.Seeker
	}{iotest.ErrReader(broken), strings.NewReader(story)}
	require.ErrorIs(t, learn(t.Context(), train.NewSession[float32](1), text, 300), broken)
}
