package files

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/xigua-nn/xigua/data"
)

// asCSV returns a table's cells as they were spelled, with no quotes.
func asCSV(table *data.Table) string {
	var text strings.Builder
	text.WriteString(strings.Join(table.Names(), ",") + "\n")
	columns := table.Columns()
	for row := range table.Len() {
		cells := make([]string, len(columns))
		for i, c := range columns {
			cells[i] = c.Text(row)
		}
		text.WriteString(strings.Join(cells, ",") + "\n")
	}
	return text.String()
}

// spelled is asCSV for a file's content, or the error of reading it.
func spelled(content string, options Options) string {
	table, err := read(content, options)
	if err != nil {
		return err.Error()
	}
	return asCSV(table)
}

func TestParquetDeltasOf33Bits(t *testing.T) {
	want := "signed,unsigned\n"
	for i := range int64(200) {
		value := i * i * 2654435761 % (1 << 32)
		want += fmt.Sprintf("%d,%d\n", value-1<<31, value)
	}
	assert.Equal(t, want, spelled(fixture(t, "deltas.parquet"), Options{}))
}

func TestParquetHasTheUnitsZonesAndIndexOfPandasCSV(t *testing.T) {
	want := strings.ReplaceAll(fixture(t, "times.csv"), ".500000", ".5")
	for _, name := range []string{"times.parquet", "times-fastparquet.parquet"} {
		assert.Equal(t, want, spelled(fixture(t, name), Options{Text: []string{"ns", "us", "paris", "fixed"}}), name)
	}
	assert.Contains(t, spelled(fixture(t, "arrow.parquet"), Options{Text: []string{"ns", "us"}}), "\n1 days 03:05:00,1 days 03:05:00\n")
}

func TestParquetIntervals(t *testing.T) {
	assert.Equal(t, "wait\n1 days 03:05:00.5\n32 days 00:00:00\n\n", spelled(fixture(t, "interval.parquet"), Options{Text: []string{"wait"}}))
}

// onePage returns a file with one page of an optional column of 32-bit integers, called n.
func onePage(t *testing.T, codec format.CompressionCodec, rows int64, header format.PageHeader, body string) string {
	header.CompressedPageSize = int32(len(body))
	page, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	require.NoError(t, err)
	chunk := format.ColumnMetaData{Type: format.Int32, PathInSchema: []string{"n"}, Codec: codec, NumValues: rows, DataPageOffset: 4, TotalCompressedSize: int64(len(page) + len(body))}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Version: 1, NumRows: rows,
		Schema: []format.SchemaElement{
			{Name: "table", NumChildren: thrift.New[int32](1)},
			{Name: "n", Type: thrift.New(format.Int32), RepetitionType: thrift.New(format.Optional)},
		},
		RowGroups: []format.RowGroup{{NumRows: rows, Columns: []format.ColumnChunk{{MetaData: chunk}}}},
	})
	require.NoError(t, err)
	return "PAR1" + string(page) + body + string(binary.LittleEndian.AppendUint32(footer, uint32(len(footer)))) + "PAR1"
}

func TestParquetHadoopLZ4(t *testing.T) {
	const levels, values = "\x02\x00\x00\x00\x04\x01", "\x07\x00\x00\x00\x09\x00\x00\x00"
	size := func(n byte) string { return string([]byte{0, 0, 0, n}) }
	header := format.PageHeader{Type: format.DataPage, UncompressedPageSize: 14, DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 2, DefinitionLevelEncoding: format.RLE})}
	for name, body := range map[string]string{ // a block of literals starts with 16 times their number
		"one block":  size(14) + size(15) + "\xe0" + levels + values,
		"two blocks": size(14) + size(7) + "\x60" + levels + size(9) + "\x80" + values,
		"two frames": size(6) + size(7) + "\x60" + levels + size(8) + size(9) + "\x80" + values,
		"no frame":   "\xe0" + levels + values,
	} {
		assert.Equal(t, "n\n7\n9\n", spelled(onePage(t, format.Lz4, 2, header, body), Options{}), name)
		assert.Contains(t, spelled(onePage(t, format.Lz4, 2, header, body[:len(body)-1]), Options{}), "damaged", name)
	}
}

func TestParquetEmptyV2Page(t *testing.T) {
	header := format.PageHeader{Type: format.DataPageV2, UncompressedPageSize: 2, DataPageHeaderV2: thrift.New(format.DataPageHeaderV2{NumValues: 2, NumNulls: 2, NumRows: 2, DefinitionLevelsByteLength: 2})}
	for _, codec := range []format.CompressionCodec{format.Snappy, format.Gzip, format.Zstd, format.Lz4Raw} {
		assert.Equal(t, "n\n\n\n", spelled(onePage(t, codec, 2, header, "\x04\x00"), Options{}))
	}
	assert.Contains(t, spelled(onePage(t, format.Snappy, 2, header, "\x04\x01"), Options{}), "fewer values")
	assert.Contains(t, spelled(onePage(t, format.Snappy, 3, header, "\x04\x00"), Options{}), "cut short")
}

func TestParquetChecksums(t *testing.T) {
	content := fixture(t, "checksums.parquet")
	require.Equal(t, "none,n\n,1\n,2\n", spelled(content, Options{}))
	last := int(binary.LittleEndian.Uint32([]byte(content[len(content)-8:]))) + 9 // the last page's last byte, from the end
	assert.Contains(t, spelled(flipped(content, 8*(len(content)-last)), Options{}), "checksum")
}

func parquetOf[T any](t require.TestingT, rows []T, options ...parquet.WriterOption) string {
	var content bytes.Buffer
	require.NoError(t, parquet.Write(&content, rows, options...))
	return content.String()
}

func TestParquetNullsKeepTheirRows(t *testing.T) {
	type row struct {
		Plain  *int32 `parquet:"plain"`
		Listed *int32 `parquet:"listed,dict"`
	}
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		want := "plain,listed\n"
		for _, value := range rapid.SliceOfN(rapid.Ptr(rapid.Int32(), true), 1, 100).Draw(t, "values") {
			rows = append(rows, row{value, value})
			if value == nil {
				want += ",\n"
			} else {
				want += fmt.Sprintf("%d,%d\n", *value, *value)
			}
		}
		content := parquetOf(t, rows, parquet.DataPageVersion(rapid.IntRange(1, 2).Draw(t, "version")), parquet.MaxRowsPerRowGroup(30))
		require.Equal(t, want, spelled(content, Options{EveryRow: true}))
		checkBlocksAgree(t, content, Options{EveryRow: true}, 14)
	})
}

type melon struct {
	Weight int    `parquet:"weight"`
	Ripe   string `parquet:"ripe"`
}

func folderOf(t *testing.T, files map[string]string) string {
	root := t.TempDir()
	for name, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
	}
	return root
}

func TestAFolderOfPartsIsOneTable(t *testing.T) {
	type reordered struct {
		Ripe   string `parquet:"ripe"`
		Weight int    `parquet:"weight"`
	}
	root := folderOf(t, map[string]string{
		"year=2023/farm=a%2Fb/part-2.parquet":           parquetOf(t, []melon{{4, "yes"}, {9, "no"}}),
		"year=2023/farm=a%2Fb/part-10.parquet":          parquetOf(t, []reordered{{"no", 5}}),
		"year=2023/farm=a%2Fb/part-11.parquet":          parquetOf(t, []melon{}),
		"year=2023/farm=a%2Fb/.part-2.parquet.crc":      "crc",
		"year=2024/farm=__HIVE_DEFAULT_PARTITION__/000": parquetOf(t, []melon{{7, "yes"}}),
		"_temporary/part-0.parquet":                     "unfinished",
		"_SUCCESS":                                      "",
		"README.md":                                     "Melons",
	})
	const want = "year,farm,weight,ripe\n2023,a/b,4,yes\n2023,a/b,9,no\n2023,a/b,5,no\n2024,,7,yes\n"
	options, notes := noting(Options{})
	table, err := ReadFile(t.Context(), root, options)
	require.NoError(t, err)
	assert.Equal(t, want, asCSV(table))
	assert.Equal(t, []string{"skipped files that are not Parquet: 1, such as README.md", `the folders' names give the first columns, ["year" "farm"]; the last column is "ripe"`}, *notes)

	var lines []string
	for block, err := range fileTables(t.Context(), root, Options{}, 12) {
		require.NoError(t, err)
		lines = append(lines, slices.Collect(strings.Lines(asCSV(block)))[1:]...)
	}
	assert.Equal(t, slices.Collect(strings.Lines(want))[1:], lines)

	outline, err := Outline(t.Context(), root, Options{}, "")
	require.NoError(t, err)
	fetched, err := outline.Fetch(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, want, asCSV(fetched))
}

func TestFoldersThatAreNoTableAreRefused(t *testing.T) {
	good := parquetOf(t, []melon{{4, "yes"}})
	for want, files := range map[string]map[string]string{
		"no Parquet files":                       {"a.csv": clean},
		"b.parquet: the Parquet file is damaged": {"a.parquet": good, "b.parquet": good[:len(good)-1]},
		"c.parquet: the Parquet file is damaged": {"a.parquet": good, "c.parquet": ""},
		`b.parquet: its columns are ["signed"`:   {"a.parquet": good, "b.parquet": fixture(t, "deltas.parquet")},
		"may hold deleted rows":                  {"a.parquet": good, "_delta_log/0.json": "{}"},
	} {
		_, err := ReadFile(t.Context(), folderOf(t, files), Options{})
		assert.ErrorContains(t, err, want)
	}
}
