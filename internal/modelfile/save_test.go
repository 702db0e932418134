package modelfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func contentOf(t require.TestingT, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestOnlyAFileOfTheSameKindIsReplaced(t *testing.T) {
	model := string(written(t, &File{Metadata: map[string]string{"note": `{"xigua.checkpoint":1}`}, Tensors: sample().Tensors}))
	cutInHeader, _, _ := strings.Cut(model, versionKey)
	files := map[Kind][]string{
		Model:      {model, model[:len(model)-3], cutInHeader},
		Checkpoint: {string(written(t, &File{Metadata: map[string]string{CheckpointKey: ""}}))},
		ONNX:       {"\x08\x08\x12\x05xigua", "\x08\x0a\x3a\x00"},
		HTML:       {"<!DOCTYPE html>\n<html>", "\ufeff<!-- a -->\n<HTML lang=en>"},
		SVG:        {`<svg xmlns="">`, "<?xml version=\"1.0\"?>\n<svg>"},
		DOT:        {"digraph g {\n}", "graph\n{}"},
		unknown: {
			"# Notes\n", "5.1,3.5,setosa\n", "PAR1", "graph,size\n{1},2\n", "see <svg> and <html>", `{"xigua.version":"1"}`, "\n",
			string(withHeader(`{"w":{"dtype":"F32","shape":[0],"data_offsets":[0,0]}}`)),
		},
	}
	path := filepath.Join(t.TempDir(), "x")
	for _, kind := range []Kind{Model, Checkpoint, ONNX, HTML, SVG, DOT} {
		content := files[kind][0]
		for oldKind, olds := range files {
			for _, old := range olds {
				require.NoError(t, os.WriteFile(path, []byte(old), 0o600))
				checked, replaced := CheckWritable(path, kind), Replace(path, []byte(content))
				if oldKind == kind {
					require.NoError(t, checked)
					require.Equal(t, content, contentOf(t, path))
					continue
				}
				require.ErrorContains(t, checked, "is not "+string(kind), old)
				require.Equal(t, checked, replaced)
				require.NoError(t, Remove(path, kind))
				require.Equal(t, old, contentOf(t, path))
			}
		}
		require.NoError(t, os.Truncate(path, 0))
		require.NoError(t, Replace(path, []byte(content)), "an empty file holds nothing to lose")
	}
}

func TestNoTextPassesForAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[ -~\n]{0,9}(\{"xigua\.version":"1")?[ -~\n]*`).Draw(t, "text")
		kind, err := kindOf(strings.NewReader(text))
		require.NoError(t, err)
		require.NotContains(t, []Kind{Model, Checkpoint, ONNX}, kind)
	})
}

func TestOneOfManyCreatesAFile(t *testing.T) {
	folder, failures := t.TempDir(), make([]error, 8)
	output := Output{Path: filepath.Join(folder, "m")}
	var group sync.WaitGroup
	for i := range failures {
		group.Go(func() { failures[i] = output.Create(fmt.Append(nil, i)) })
	}
	group.Wait()
	for i, err := range failures {
		if contentOf(t, output.Path) == fmt.Sprint(i) {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, fs.ErrExist)
		}
	}
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	require.Len(t, entries, 1)
}
