package files

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// maxLZ4Ratio is the most that LZ4 can compress.
const maxLZ4Ratio = 255

// checkLZ4 unpacks a column's LZ4 pages once before parquet-go does. That takes any damage for a
// buffer that is too small, and doubles the buffer until the process dies.
func checkLZ4(file *parquet.File, column *parquet.Column) error {
	if codec := column.Compression(); codec == nil || codec.CompressionCodec() != format.Lz4Raw {
		return nil
	}
	for _, group := range file.Metadata().RowGroups {
		chunk := group.Columns[column.Index()].MetaData
		start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
		if err := checkLZ4Pages(bufio.NewReader(io.NewSectionReader(file, start, chunk.TotalCompressedSize))); err != nil {
			return err
		}
	}
	return nil
}

func checkLZ4Pages(pages *bufio.Reader) error {
	headers := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages))
	var unpacked []byte
	for {
		if _, err := pages.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var header format.PageHeader
		if err := headers.Decode(&header); err != nil {
			return err
		}
		page, err := io.ReadAll(io.LimitReader(pages, int64(header.CompressedPageSize)))
		if err != nil {
			return err
		}
		if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 {
			if v2.IsCompressed.Valid && !v2.IsCompressed.V {
				continue
			}
			page = page[v2.DefinitionLevelsByteLength+v2.RepetitionLevelsByteLength:]
		}
		size := min(int(header.UncompressedPageSize), maxLZ4Ratio*len(page))
		unpacked = slices.Grow(unpacked[:0], size)[:size]
		if _, err := lz4.UncompressBlock(page, unpacked); err != nil {
			return err
		}
	}
}
