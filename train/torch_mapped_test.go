package train_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// These networks are those of testdata/mapped_state_dicts.py.

func languageModel(b *graph.Builder) *gorgonia.Node {
	heads := layers.Heads{Count: 2, KeyCount: 1, NoBias: true, Causal: true, Rotary: 10000, Cache: 8}
	words := layers.Vocabulary{Size: 5, Width: 8}
	x := layers.Embedding(b, "words", b.Floats("x", "batch, steps"), words)
	x = b.Add(x, layers.Attention(b, "block0.self_attn", layers.RMSNorm(b, "block0.norm", x, layers.Norm{}), heads))
	return layers.Unembed(b, "words", b.Add(x, layers.Linear(b, "block0.mlp", x, 8)), words)
}

func llamaNames(skip ...string) train.TorchOptions {
	return train.TorchOptions{
		Skip:     skip,
		Prefixes: map[string]string{"model": "", "model.embed_tokens": "words"},
		Rename:   strings.NewReplacer("layers.", "block", "input_layernorm", "norm").Replace,
	}
}

func stackedRecurrence(b *graph.Builder) *gorgonia.Node {
	x := layers.LSTM(b, "lstm", b.Floats("x", "batch, steps, 2"), layers.Recurrent{Units: 2, Layers: 2, Bidirectional: true, EveryStep: true})
	x = layers.GRU(b, "gru", x, layers.Recurrent{Units: 2, Layers: 3, EveryStep: true})
	return layers.Elman(b, "elman", x, layers.Recurrent{Units: 2, Bidirectional: true, EveryStep: true})
}

func decoderMaps(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
	x = layers.Conv2D(b, "grouped", x, layers.Conv{Filters: 4, Size: 2, Groups: 2})
	x = layers.ConvTranspose2D(b, "up", x, layers.Conv{Filters: 4, Size: 2, Stride: 2, Groups: 2})
	return layers.ReLU(b, layers.GroupNorm(b, "norm", x, layers.Norm{Groups: 2}))
}

func decoderWithHead(b *graph.Builder) *gorgonia.Node {
	return layers.Dense(b, "head", layers.Flatten(b, decoderMaps(b, b.Floats("x", "batch, 3, 3, 4"))), 2)
}

func stateDict(t *testing.T, name string) *bytes.Reader {
	return bytes.NewReader(testFile(t, name+".safetensors"))
}

func requireAsInPyTorch(t *testing.T, f *train.Function[float64], name string) {
	t.Helper()
	var want struct {
		Shape []int
		X, Y  []float64
	}
	require.NoError(t, json.Unmarshal(testFile(t, name+".json"), &want))
	got, err := f.Run(graph.Tensors{"x": graph.NewTensor(want.X, want.Shape...)})
	require.NoError(t, err)
	require.InDeltaSlice(t, want.Y, got.Float64s(), 1e-10, name)
}

func TestAFunctionTakesAStateDictBeforeItHasRun(t *testing.T) {
	for name, declare := range map[string]declaration{"stacked": stackedRecurrence, "decoder": decoderWithHead} {
		f := train.NewSession[float64](1).Function(declare)
		require.NoError(t, f.ReadTorch(stateDict(t, name)), name)
		requireAsInPyTorch(t, f, name)
	}
}

func TestATiedEmbeddingComesFromEitherTensor(t *testing.T) {
	for _, skip := range [][]string{nil, {"lm_head"}, {"model.embed_tokens"}} {
		f := train.NewSession[float64](1).Function(languageModel)
		report, err := f.ReadTorchWith(stateDict(t, "language"), llamaNames(skip...))
		require.NoError(t, err)
		require.Zero(t, report)
		requireAsInPyTorch(t, f, "language")
	}
}

func TestUnequalCopiesOfATiedWeightAreRefused(t *testing.T) {
	s := train.NewSession[float32](1)
	options := llamaNames()
	options.Partial = true
	options.Prefixes["model.layers.0.mlp"] = "block0.self_attn.q_proj"
	_, err := s.Function(languageModel).ReadTorchWith(stateDict(t, "language"), options)
	require.ErrorContains(t, err, "their values differ")

	file := testFile(t, "language.safetensors")
	file[8+int(file[0])+int(file[1])<<8]++ // in lm_head.weight, the first tensor
	_, err = s.Function(languageModel).ReadTorchWith(bytes.NewReader(file), llamaNames())
	require.ErrorContains(t, err, "their values differ")
	require.Empty(t, s.Params().Names())
}

func TestAStepTakesABackboneAndKeepsItsNewHead(t *testing.T) {
	s := train.NewSession[float64](1)
	step := s.Step(nil, func(b *graph.Builder) *gorgonia.Node {
		maps := decoderMaps(b, b.Floats("x", "batch, 3, 3, 4"))
		return b.Add(b.Mean(layers.Dense(b, "classes", layers.Flatten(b, maps), 7)), b.Mean(layers.Flatten(b, maps)))
	})
	require.ErrorContains(t, step.ReadTorch(stateDict(t, "decoder")), `no "classes.weight"`)
	report, err := step.ReadTorchWith(stateDict(t, "decoder"), train.TorchOptions{Partial: true})
	require.NoError(t, err)
	require.Equal(t, train.TorchReport{Missing: []string{"classes.weight", "classes.bias"}, Unused: []string{"head.bias", "head.weight"}}, report)

	whole := s.Function(decoderWithHead)
	_, err = whole.ReadTorchWith(stateDict(t, "decoder"), train.TorchOptions{Partial: true, Skip: []string{"grouped", "up", "norm"}})
	require.NoError(t, err)
	requireAsInPyTorch(t, whole, "decoder")
	_, err = step.Run(graph.Tensors{"x": randomOf(2, 3, 3, 4)})
	require.NoError(t, err)
}

func TestAPartialLoadRefusesWrongShapesAndWrongFiles(t *testing.T) {
	network := layers.Sequential(layers.Shaped(3, 3, 4), decoderMaps, layers.Flatten, layers.Named(layers.Dense, "head", 7))
	m, err := train.New[float32](train.Network{Forward: network}, 36, 1)
	require.NoError(t, err)
	before := m.Params()
	_, err = m.ReadTorchWith(stateDict(t, "decoder"), train.TorchOptions{Partial: true})
	require.ErrorContains(t, err, `"head.weight" has shape [2 64]`)
	_, err = m.ReadTorchWith(stateDict(t, "decoder"), train.TorchOptions{Partial: true, Prefixes: map[string]string{"": "backbone"}})
	require.ErrorContains(t, err, `none of the network's parameters, such as "grouped.weight": it has ["backbone.grouped.bias"`)
	require.Equal(t, before.Values("up.weight"), m.Params().Values("up.weight"))

	report, err := m.ReadTorchWith(stateDict(t, "decoder"), train.TorchOptions{Partial: true, Skip: []string{"head"}})
	require.NoError(t, err)
	require.Equal(t, train.TorchReport{Missing: []string{"head.weight", "head.bias"}}, report)
	require.Equal(t, before.Values("head.weight"), m.Params().Values("head.weight"))
	require.NotEqual(t, before.Values("up.weight"), m.Params().Values("up.weight"))
}
