package files

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"pgregory.net/rapid"
)

func saved(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "table")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func cellsOf(t *data.Table) (cells []any) {
	for _, c := range t.Columns() {
		pixels, _ := c.Pixels()
		cells = append(cells, c.Name(), string(pixels))
		for row := range t.Len() {
			cells = append(cells, c.Text(row), t.Origin(row))
		}
	}
	return cells
}

func TestFetchedRowsAreThoseOfTheWholeTable(t *testing.T) {
	paths, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	paths = append(paths, saved(t, zipped("title\n\na;b;c\n1,5;x;2024-01-05\n\n007;;2024-02-01\n3;y;\n")),
		saved(t, "\x00\x00\x08\x03\x00\x00\x00\x03\x00\x00\x00\x01\x00\x00\x00\x02abcdef"))
	paths = slices.DeleteFunc(paths, func(path string) bool {
		table, err := ReadFile(t.Context(), path, Options{})
		return err != nil || table.Len() > 1000
	})
	require.Greater(t, len(paths), 5)
	rapid.Check(t, func(r *rapid.T) {
		path := rapid.SampledFrom(paths).Draw(r, "file")
		whole, _ := ReadFile(t.Context(), path, Options{})
		outline, err := Outline(t.Context(), path, Options{}, rapid.SampledFrom([]string{"", "1", "none"}).Draw(r, "held"))
		require.NoError(r, err)
		rows := append([]int{}, rapid.SliceOfN(rapid.IntRange(0, whole.Len()-1), 0, 8).Draw(r, "rows")...)
		want, _ := whole.Subset(rows)
		got, err := outline.Fetch(t.Context(), rows)
		require.NoError(r, err)
		require.Equal(r, cellsOf(want), cellsOf(got))
	})
}

func TestCellsThatWereLeftInTheFileAreNeverTakenForEmpty(t *testing.T) {
	path := saved(t, "a,b\n1,2\n3,4\n")
	outline, err := Outline(t.Context(), path, Options{}, "")
	require.NoError(t, err)
	_, floatsErr := outline.Columns()[0].Floats()
	_, fitErr := data.FitInputs(outline, nil, data.InputOptions{})
	_, targetErr := data.FitTarget(outline.Columns()[0], nil, data.Auto)
	for _, err := range []error{floatsErr, fitErr, targetErr} {
		require.ErrorContains(t, err, `the cells of column "a" were left in its file`)
	}
	require.NoError(t, os.WriteFile(path, []byte("a,b\n1,2\n3,45\n"), 0o600))
	_, err = outline.Fetch(t.Context(), nil)
	require.ErrorContains(t, err, "has changed since it was opened")
}

func TestAnotherColumnStillProvesTheOrderOfDates(t *testing.T) {
	path := saved(t, "month,paid,y\n01/02/1970,13/02/1970,a\n01/03/1970,14/03/1970,b\n")
	for _, held := range []string{"month", "y"} {
		outline, err := Outline(t.Context(), path, Options{}, held)
		require.NoError(t, err)
		fetched, err := outline.Fetch(t.Context(), nil, "month")
		require.NoError(t, err)
		days, err := fetched.Columns()[0].Floats()
		require.NoError(t, err)
		require.Equal(t, []float64{31, 59}, days)
	}
}
