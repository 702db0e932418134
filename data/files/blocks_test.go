package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/xigua-nn/xigua/data"
)

func blocksOf(t *testing.T, content string, options Options, cells int) (blocks []*data.Table) {
	t.Helper()
	for block, err := range tables(t.Context(), strings.NewReader(content), options, cells) {
		require.NoError(t, err)
		blocks = append(blocks, block)
	}
	return blocks
}

func TestBlocksHoldTheRowsOfRead(t *testing.T) {
	for _, name := range []string{"melons.csv", "melons.xlsx", "melons.parquet", "matrix.npy", "fortran.npy"} {
		for _, cells := range []int{1, 10, 15, 100} {
			checkBlocksAgree(t, fixture(t, name), Options{}, cells)
		}
	}
	checkBlocksAgree(t, twoImages, Options{Labels: "testdata/names.npy"}, 1)
	cell := rapid.SampledFrom([]string{"", "", "1", "007", "1.50", "0.12345678901234567", "none", "$5", "word", `"a""b"`, "\"x\ny\"", "2024-01-05"})
	rapid.Check(t, func(t *rapid.T) {
		content := "a,b\n"
		for _, row := range rapid.SliceOf(rapid.SliceOfN(cell, 2, 2)).Draw(t, "rows") {
			content += strings.Join(row, ",") + "\n"
		}
		checkBlocksAgree(t, content, Options{Header: HeaderYes, EveryRow: rapid.Bool().Draw(t, "everyRow")}, rapid.IntRange(1, 9).Draw(t, "cells"))
	})
}

func TestRowsKeepTheirOrderAcrossBatches(t *testing.T) {
	var content strings.Builder
	var want []float64
	for row := range 3 * batchCells {
		fmt.Fprintf(&content, "%d,\"t%d\"\n", row, row)
		want = append(want, float64(row))
	}
	table, err := read(content.String(), Options{})
	require.NoError(t, err)
	values, err := table.Columns()[0].Floats()
	require.NoError(t, err)
	assert.True(t, slices.Equal(want, values))
	for row := range want {
		require.Equal(t, fmt.Sprint("t", row), table.Columns()[1].Text(row))
	}
}

func TestLaterBlocksGoOnFromEarlierOnes(t *testing.T) {
	blocks := blocksOf(t, "n,d\n1,13/01/2024\n2,01/02/2024\noops,01/02/2024\n", Options{}, 2)
	require.Len(t, blocks, 3)
	days, err := blocks[1].Columns()[1].Floats()
	require.NoError(t, err)
	assert.Equal(t, []float64{19754}, days)
	last, err := blocks[2].Subset([]int{0})
	require.NoError(t, err)
	_, err = last.Columns()[0].Floats()
	assert.ErrorContains(t, err, `row 3, column "n": "oops"`)
}

func TestAHeaderAloneIsOneEmptyBlock(t *testing.T) {
	for _, content := range []string{"x1,x2\n", npy("'<f4'", "False", "(0, 2)", "")} {
		blocks := blocksOf(t, content, Options{EveryRow: true}, blockCells)
		require.Len(t, blocks, 1)
		assert.Zero(t, blocks[0].Len())
		assert.Equal(t, []string{"x1", "x2"}, blocks[0].Names())
	}
}

func TestFileBlocksNamesTheFile(t *testing.T) {
	var errs []error
	for _, err := range FileBlocks(t.Context(), "testdata/melons.csv", Options{Text: []string{"nothing"}}) {
		errs = append(errs, err)
	}
	require.Len(t, errs, 1)
	assert.ErrorContains(t, errs[0], "melons.csv: the Text option")
}
