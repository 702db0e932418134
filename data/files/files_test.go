package files

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/xigua-nn/xigua/data"
)

func read(content string, options Options) (*data.Table, error) {
	return Read(context.Background(), strings.NewReader(content), options)
}

// describe returns each column's name and values, or the first error.
func describe(content string, options Options) string {
	table, err := read(content, options)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, c := range table.Columns() {
		if c.Kind() == data.Number || c.Kind() == data.Date {
			values, err := c.Floats()
			if err != nil {
				return err.Error()
			}
			parts = append(parts, fmt.Sprint(c.Name(), values))
			continue
		}
		texts := make([]string, c.Len())
		for row := range texts {
			texts[row] = c.Text(row)
		}
		parts = append(parts, fmt.Sprintf("%s%q", c.Name(), texts))
	}
	return strings.Join(parts, " ")
}

func zipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(content))
	_ = w.Close()
	return b.String()
}

const clean = "a,b,c\n1.5,2000,x\n-3,,y\n"

func TestTheSameTableSavedInManyWays(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"clean":          clean,
		"gzip":           zipped(clean),
		"BOM":            "\ufeff" + clean,
		"UTF-16":         utf16,
		"CRLF":           strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":             strings.ReplaceAll(clean, "\n", "\r"),
		"tabs":           strings.ReplaceAll(clean, ",", "\t"),
		"bars":           strings.ReplaceAll(clean, ",", "|"),
		"trailing comma": strings.ReplaceAll(clean, "\n", ",\n"),
		"some trailing":  "a,b,c\n1.5,2000,x,\n-3,,y,\n",
		"German":         "a;b;c\n1,5;2.000;x\n-3;;y",
		"quoted comma":   "a,b,c\n\"1,5\",2000,x\n-3,,y",
		"thousands":      "a,b,c\n1.5,\"2,000\",x\n-3,N/A,y",
		"spaces":         " a , b, \"c\"\n 1.5 , 2000, x \n-3, , \"y\"\n",
		"blank rows":     "\n,,\na,b,c\n\n1.5,2000,x\n  \n,,\n-3,,y\n,,\n",
		"rule":           "a,b,c\n---,-,\n1.5,2000,x\n-3,,y\n",
		"title":          "Sales\n\n" + clean,
		"title, comma":   "Sales, 2024\n" + clean,
		"padded title":   "Sales,,\nExported,2024,\n,,\n" + clean,
		"sep line":       "sep=;\n" + strings.ReplaceAll(clean, ",", ";"),
	} {
		assert.Equal(t, `a[1.5 -3] b[2000 NaN] c["x" "y"]`, describe(content, Options{}), name)
	}
}

func TestHeadersAndOptions(t *testing.T) {
	for _, c := range []struct {
		content string
		options Options
		want    string
	}{
		{"1,a\n2,b\n", Options{}, `x1[1 2] x2["a" "b"]`},
		{"1,5;2,5\n3,5;4\n", Options{}, `x1[1.5 3.5] x2[2.5 4]`},
		{"1,,\n2,3,4\n", Options{}, `x1[1 2] x2[NaN 3] x3[NaN 4]`},
		{"p,q\np,r\ns,q\n", Options{}, `x1["p" "p" "s"] x2["q" "r" "q"]`},
		{"Title\nk,l\np,q\n", Options{}, `k["p"] l["q"]`},
		{",l\np,q\nr,s\n", Options{}, `x1["p" "r"] l["q" "s"]`},
		{",x1\n0,5\n", Options{}, `x1_[0] x1[5]`},
		{"id,2019,2020\n7,1,2\n", Options{}, `id[7] 2019[1] 2020[2]`},
		{"v\n1\n\"\"\n2\n", Options{}, `v[1 NaN 2]`},
		{"a,b\n5\" pipe,1\n", Options{}, `a["5\" pipe"] b[1]`},
		{"a,b\n1,\"p\tq\nr\ts\nt\tu\"\n", Options{}, `a[1] b["p\tq\nr\ts\nt\tu"]`},
		{"0,1,2\n5,6,7\n", Options{Header: HeaderYes}, `0[5] 1[6] 2[7]`},
		{"a,b\nc,d\n", Options{Header: HeaderNo}, `x1["a" "c"] x2["b" "d"]`},
		{"a\tb\n1,234\t1\n", Options{Decimal: ','}, `a[1.234] b[1]`},
		{"a  b\n 1   2 \n", Options{Separator: ' '}, `a[1] b[2]`},
		{"a,b\n,\n1,2\n\n , \n,\n3,4\n,\n", Options{EveryRow: true}, `a[NaN 1 NaN NaN 3] b[NaN 2 NaN NaN 4]`},
		{"a,b\n", Options{EveryRow: true}, `a[] b[]`},
		{"zip,b\n007,1\n", Options{Text: []string{"ZIP"}}, `zip["007"] b[1]`},
		{"\xba\xc3\xb9\xcf\n1\n", Options{Encoding: "gbk"}, `好瓜[1]`},
	} {
		assert.Equal(t, c.want, describe(c.content, c.options), c.content)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	many := "a,b\n" + strings.Repeat("1,2\n", 50_000)
	for _, c := range [][2]string{
		{" \n", "empty"},
		{"a,b\n", "no rows below the header"},
		{"a,b,c\n1,2,3\n\n4,5\n", "line 4 should have 3 cells like line 1, but has 2"},
		{"1,2\n3,4,5\n6,7,8\n", "line 2 should have 2 cells"},
		{"a,b\n1,2,x\n3,4,y\n", "line 2 should have 2 cells"},
		{many + "1,2,3\n", "line 50002"},
		{"T\na,b,a\n1,2,3\n", `line 2: columns 1 and 3 are both called "a"`},
		{"a,b\n1,\"x\n2,y\n", "line 2: a quote is unclosed"},
		{"a,b\n1,5\"\n2,\"x\n3,y\n", "line 3: a quote is unclosed"},
		{"oops,2,3\n4,5,6\n", "could be a header or a row"},
		{"Sales,,\n4,5,6\n", "title with no header"},
		{"0,1,2\n4,5,6\n", "could be a header or a row"},
		{"a\tb\n1,234\t1\n", "set the Decimal option"},
		{"1 2 3\n4 5 6\n7 8\n", "line 3 should have 3 cells"},
		{"caf\xe9,b\n1,2\n", "--encoding"},
		{many + "caf\xe9,1\n", "--encoding"},
		{"PK\x03\x04....", "xlsx"},
		{"\x7fELF\x02\x01\x01\x00", "binary"},
		{zipped(many)[:100], "cut short"},
		{strings.Repeat("1,", maxColumns+1), "limit of 100000 columns"},
		{many + `1,"` + strings.Repeat("x", 2*maxRowBytes), "limit of 4 MiB"},
		{"\x00\x00\x08\x01\x00\x00", "cut short"},
		{"\x00\x00\x08\x01\x00\x00\x00\x01ab", "more than the 1 bytes"},
		{"\x00\x00\x0d\x01\x00\x00\x00\x01abcd", "only unsigned bytes"},
		{"\x00\x00\x08\x03" + strings.Repeat("\x20", 12), "past the limits"},
	} {
		assert.Contains(t, describe(c[0], Options{}), c[1])
	}
	assert.Contains(t, describe(clean, Options{Encoding: "klingon"}), "unknown encoding")
	assert.Contains(t, describe(clean, Options{Header: "maybe"}), "Header option")
	assert.Contains(t, describe(clean, Options{Separator: '"'}), "delimiter")
}

func TestSkippedLinesAreNoted(t *testing.T) {
	var notes []string
	_, err := read("Sales\n"+clean+",,\n", Options{Note: func(message string) { notes = append(notes, message) }})
	require.NoError(t, err)
	assert.Equal(t, []string{"took the text above line 2 for a title", "skipped blank rows: 1, the first on line 5"}, notes)
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Read(ctx, strings.NewReader(strings.Repeat("1,2\n", 100_000)), Options{Note: func(string) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestWrittenTablesReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`t[a-c瓜,;|"\t\n ]{0,6}t`), 1, 20).Draw(t, "texts")
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = rapid.SampledFrom(separators).Draw(t, "separator")
		rows := [][]string{{"value", "label"}}
		var values []float64
		for _, text := range texts {
			cell := strconv.FormatFloat(rapid.Float64Range(-1e300, 1e300).Draw(t, "value"), 'g', 15, 64)
			value, err := strconv.ParseFloat(cell, 64)
			require.NoError(t, err)
			values, rows = append(values, value), append(rows, []string{cell, text})
		}
		require.NoError(t, w.WriteAll(rows))
		assert.Equal(t, fmt.Sprintf("value%v label%q", values, texts), describe(b.String(), Options{}))
	})
}

const twoImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x03abcdef"

func TestIDXImagesWithLabels(t *testing.T) {
	path := filepath.Join(t.TempDir(), "labels")
	for _, labels := range []string{zipped("\x00\x00\x08\x01\x00\x00\x00\x02\x07\x03"), "7\n3\n"} {
		require.NoError(t, os.WriteFile(path, []byte(labels), 0o600))
		assert.Equal(t, `image["" ""] label[7 3]`, describe(zipped(twoImages), Options{Labels: path}))
	}
	table, err := read(twoImages, Options{})
	require.NoError(t, err)
	pixels, shape := table.Columns()[0].Pixels()
	assert.Equal(t, "abcdef", string(pixels))
	assert.Equal(t, []int{1, 3}, shape)

	require.NoError(t, os.WriteFile(path, []byte("7\n3\n1\n"), 0o600))
	assert.Contains(t, describe(twoImages, Options{Labels: path}), "has 3 labels")
}

func TestHeadersDoNotDriveAllocation(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	assert.Contains(t, describe("\x00\x00\x08\x02\x00\x10\x00\x00\x00\x00\x10\x00ab", Options{}), "cut short")
	assert.Contains(t, describe(npy("'<f8'", "False", "(10000, 100000)", "ab"), Options{}), "cut short")
	assert.Contains(t, describe(npy("'<f8'", "True", "(10000, 100000)", "ab"), Options{}), "cut short")
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "T;;\na;b;\n1,5;\"x\ny\";\n", "\xff\xfea\x00\n\x001\x00", " a  b\n1 5.1.2024\n", zipped(clean)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		table, err := read(content, Options{})
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		require.Positive(t, table.Len())
		if encoder, err := data.FitInputs(table, nil, data.InputOptions{}); err == nil {
			_, err = data.EncodeInputs[float32](encoder, table)
			require.NoError(t, err)
		}
	})
}

// BenchmarkReadCSV reads 1,000,000 rows of 50 numbers: the same 100,000, ten times.
func BenchmarkReadCSV(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name            string
		decimals, width int
	}{{"decimals", 4, 64}, {"float32", -1, 32}, {"float64", -1, 64}} {
		b.Run(c.name, func(b *testing.B) {
			var content []byte
			for range 100_000 {
				for range 50 {
					content = append(strconv.AppendFloat(content, random.NormFloat64(), 'f', c.decimals, c.width), ',')
				}
				content[len(content)-1] = '\n'
			}
			b.SetBytes(10 * int64(len(content)))
			for b.Loop() {
				parts := make([]io.Reader, 10)
				for i := range parts {
					parts[i] = bytes.NewReader(content)
				}
				_, err := Read(b.Context(), io.MultiReader(parts...), Options{})
				require.NoError(b, err)
			}
		})
	}
}
