package files

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// fixture returns a file that testdata/make.py wrote.
func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(content)
}

// noting returns options that collect their notes.
func noting(options Options) (Options, *[]string) {
	notes := new([]string)
	options.Note = func(message string) { *notes = append(*notes, message) }
	return options, notes
}

const melons = `weight[1.5 NaN 0.30000000000000004 -1e-07] seeds[12 0 -3 1.23456789012345e+14] colour["green" "青绿" "" "pale, striped"] ` +
	`ripe["True" "False" "True" "True"] picked[19727 -0.25 NaN 19782.5]`

func TestFormats(t *testing.T) {
	spool := t.TempDir()
	t.Setenv("TMPDIR", spool)
	for name, want := range map[string]string{
		"melons.csv":     melons,
		"melons.xlsx":    strings.Replace(melons, "0.30000000000000004", "0.3", 1), // openpyxl writes 16 digits
		"melons.parquet": melons,
		"types.parquet": `i8[-5 NaN] u32[4.294967295e+09 0] u64[1.8446744073709552e+19 0] f16[1.5 -0.25] f32[0.1 NaN] small[-0.05 12.5] ` +
			`wide[-1.5 128] day[-1 NaN] ms[1.5 NaN] ns[1.5 NaN] clock["13:30:00" ""] bytes["0xff00" "ok"] none[NaN NaN]`,
		"int96.parquet": `ns[1.5 NaN]`,
		"report.xlsx":   `share[0.12345 NaN] price[1234.5678 2] day[1.5 1] at["13:30:00" ""]`,
		"matrix.npy":    `x1[1.5 -4] x2[0.1 5] x3[NaN 6]`,
		"fortran.npy":   `x1[1 -4] x2[2 5] x3[3 6]`,
		"names.npy":     `x1["瓜" "melon"]`,
	} {
		assert.Equal(t, want, describe(fixture(t, name), Options{}), name)
		assert.Equal(t, want, describe(zipped(fixture(t, name)), Options{}), name)
	}
	left, err := os.ReadDir(spool)
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestWhatIsPassedOverIsNoted(t *testing.T) {
	for name, want := range map[string]string{
		"report.xlsx":   `read sheet "Harvest": set the Sheet option for another of ["Notes"]`,
		"types.parquet": `skipped column "struct", which holds lists or nested values`,
	} {
		options, notes := noting(Options{})
		describe(fixture(t, name), options)
		assert.Contains(t, *notes, want)
	}
}

func TestSheetOption(t *testing.T) {
	report := fixture(t, "report.xlsx")
	assert.Equal(t, `note["ok"]`, describe(report, Options{Sheet: "notes"}))
	assert.Equal(t, `secret[1]`, describe(report, Options{Sheet: "2"}))
	assert.Contains(t, describe(report, Options{Sheet: "Empty"}), "no cells")
	assert.Contains(t, describe(report, Options{Sheet: "x"}), `there is no sheet "x": the sheets are ["Empty" "Hidden"`)
	assert.Contains(t, describe(clean, Options{Sheet: "x"}), "no xlsx workbook")
}

func TestNPYImagesFromAPipe(t *testing.T) {
	pipe := struct{ io.Reader }{strings.NewReader(fixture(t, "images.npy"))}
	table, err := Read(t.Context(), pipe, Options{Labels: "testdata/names.npy"})
	require.NoError(t, err)
	pixels, shape := table.Columns()[0].Pixels()
	assert.Equal(t, []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, pixels)
	assert.Equal(t, []int{2, 3}, shape)
	assert.Equal(t, []string{"image", "label"}, table.Names())
}

func npy(dtype, fortran, shape, values string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", dtype, fortran, shape)
	return npyMagic + "\x01\x00" + string(binary.LittleEndian.AppendUint16(nil, uint16(len(header)))) + header + values
}

func TestNPYRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{npy("'|O'", "False", "(1,)", "x"), "pickled"},
		{"\x80\x04\x95....", "pickle"},
		{npy("[('a', '<i4')]", "False", "(1,)", "abcd"), "named fields"},
		{npy("'<c8'", "False", "(1,)", "abcdefgh"), "type c8"},
		{npy("'<f4'", "False", "(1, 1, 1)", "abcd"), "1 or 2 dimensions"},
		{npy("'<f4'", "False", "(0, 3)", ""), "empty"},
		{npy("'<f4'", "False", "(2,)", "abcd"), "need 8 bytes, but it has 4"},
		{npy("'<f4'", "False", "(1,)", "abcde"), "more than the 4 bytes"},
		{npy("'<f4'", "False", "(99999999999999999999, 2)", ""), "past the limits"},
		{npy("'|u1'", "False", "(1, 100001)", ""), "limit of 100000 columns"},
		{npyMagic + "\x02\x00\xff\xff\xff\xff", "header is past the limit"},
		{npyMagic + "\x01\x00\xff\x00{", "cut short"},
	} {
		assert.Contains(t, describe(c[0], Options{}), c[1])
	}
}

func TestDamagedFilesGiveErrors(t *testing.T) {
	for _, name := range []string{"melons.parquet", "melons.xlsx", "fortran.npy"} {
		content := fixture(t, name)
		_, err := read(content[:len(content)-9], Options{})
		assert.Error(t, err, name)
		for i := 0; i < len(content); i += 29 {
			assert.NotPanics(t, func() { describe(content[:i]+"\x7f"+content[i+1:], Options{}) })
		}
	}
}

// checkBlocksAgree requires that content gives the same cells in blocks of any size.
func checkBlocksAgree(t require.TestingT, content string, options Options, cells int) {
	whole, wholeErr := read(content, options)
	row := 0
	for block, err := range tables(context.Background(), strings.NewReader(content), options, cells) {
		if err != nil {
			require.Error(t, wholeErr)
			return
		}
		if wholeErr != nil {
			continue
		}
		require.Equal(t, whole.Names(), block.Names())
		for i, c := range block.Columns() {
			for r := range c.Len() {
				require.Equal(t, whole.Columns()[i].Text(row+r), c.Text(r))
			}
		}
		row += block.Len()
	}
	require.NoError(t, wholeErr)
	require.Equal(t, whole.Len(), row)
}

func FuzzArrays(f *testing.F) {
	for _, seed := range []string{twoImages, "\x00\x00\x08\x01\x00\x00\x00\x02\x07\x03", fixture(f, "matrix.npy"), fixture(f, "images.npy"), fixture(f, "names.npy"), fixture(f, "fortran.npy")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		require.NotContains(t, describe(content, Options{}), "runtime error")
		checkBlocksAgree(t, content, Options{}, 2)
	})
}
