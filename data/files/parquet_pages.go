package files

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const usualPageBytes = 2 << 20

// pageReader reads the pages of a column that is not nested. parquet-go decodes their bytes, but its
// own reader of pages misreads deltas of 33 bits, refuses empty pages and Hadoop's LZ4, and runs out
// of memory on damaged LZ4.
type pageReader struct {
	file   io.ReaderAt
	column *parquet.Column
	groups []format.RowGroup // not yet begun

	// These belong to the current row group.
	stream     *bufio.Reader
	codec      format.CompressionCodec
	rowsLeft   int64
	dictionary parquet.Dictionary

	stored   bytes.Buffer
	unpacked []byte
}

// page is the rows of a page that have not been read yet. It is valid until the next page is read.
type page struct {
	rows    int
	defined []byte              // 0 for each null and 1 for each value; nil if there can be no null
	values  parquet.ValueReader // without the nulls
}

func (r *pageReader) next() (page, error) {
	for {
		if r.rowsLeft == 0 {
			if err := r.startGroup(); err != nil {
				return page{}, err
			}
			continue
		}
		header, body, err := r.readStored()
		if err != nil {
			return page{}, err
		}
		switch header.Type {
		case format.DataPage:
			return r.decodeV1(header, body)
		case format.DataPageV2:
			return r.decodeV2(header, body)
		case format.DictionaryPage:
			if err := r.decodeDictionary(header, body); err != nil {
				return page{}, err
			}
		}
	}
}

func (r *pageReader) startGroup() error {
	if len(r.groups) == 0 {
		return io.ErrUnexpectedEOF
	}
	chunk := &r.groups[0].Columns[r.column.Index()].MetaData
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		start = chunk.DictionaryPageOffset
	}
	r.stream = bufio.NewReader(io.NewSectionReader(r.file, start, chunk.TotalCompressedSize))
	r.codec, r.rowsLeft, r.dictionary = chunk.Codec, r.groups[0].NumRows, nil
	r.groups = r.groups[1:]
	return nil
}

func (r *pageReader) readStored() (*format.PageHeader, []byte, error) {
	header := new(format.PageHeader)
	err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r.stream)).Decode(header)
	if err == nil {
		r.stored.Reset()
		r.stored.Grow(min(int(header.CompressedPageSize), usualPageBytes) + bytes.MinRead) // a false size costs no more
		_, err = io.CopyN(&r.stored, r.stream, int64(header.CompressedPageSize))
	}
	switch {
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	case err == nil && header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(r.stored.Bytes()):
		err = errors.New("a page does not match its checksum")
	}
	return header, r.stored.Bytes(), err
}

func (r *pageReader) unpack(body []byte, size int32) (_ []byte, err error) {
	r.unpacked, err = decompress(r.codec, r.unpacked, body, int(size))
	return r.unpacked, err
}

func (r *pageReader) decodeDictionary(header *format.PageHeader, body []byte) error {
	body, err := decompress(r.codec, nil, body, int(header.UncompressedPageSize))
	if err != nil {
		return err
	}
	count := int(header.DictionaryPageHeader.V.NumValues)
	if count == 0 {
		return nil
	}
	values, err := r.decodeValues(format.Plain, body, count)
	if err == nil {
		r.dictionary = r.column.Type().NewDictionary(0, count, values)
	}
	return err
}

func (r *pageReader) decodeV1(header *format.PageHeader, body []byte) (page, error) {
	body, err := r.unpack(body, header.UncompressedPageSize)
	if err != nil {
		return page{}, err
	}
	v1 := header.DataPageHeader.V
	var levels []byte
	if r.column.Optional() {
		if v1.DefinitionLevelEncoding != format.RLE {
			return page{}, fmt.Errorf("its nulls have the obsolete encoding %s", v1.DefinitionLevelEncoding)
		}
		end := 4 + int(binary.LittleEndian.Uint32(body))
		levels, body = body[4:end], body[end:]
	}
	return r.decodeRows(int(v1.NumValues), levels, v1.Encoding, body)
}

func (r *pageReader) decodeV2(header *format.PageHeader, body []byte) (_ page, err error) {
	v2 := header.DataPageHeaderV2.V
	end := v2.RepetitionLevelsByteLength + v2.DefinitionLevelsByteLength
	levels, body := body[v2.RepetitionLevelsByteLength:end], body[end:]
	if !v2.IsCompressed.Valid || v2.IsCompressed.V {
		if body, err = r.unpack(body, header.UncompressedPageSize-end); err != nil {
			return page{}, err
		}
	}
	return r.decodeRows(int(v2.NumValues), levels, v2.Encoding, body)
}

func (r *pageReader) decodeRows(rows int, levels []byte, how format.Encoding, body []byte) (p page, err error) {
	if rows < 0 || int64(rows) > r.rowsLeft {
		return p, fmt.Errorf("a page has %d rows, but its row group has %d left", rows, r.rowsLeft)
	}
	r.rowsLeft -= int64(rows)
	p.rows = rows
	count := rows
	if r.column.Optional() {
		if p.defined, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(nil, levels); err != nil {
			return p, err
		}
		if len(p.defined) < rows {
			return p, errShortPage
		}
		count -= bytes.Count(p.defined[:rows], []byte{0})
	}
	p.values, err = r.openValues(how, body, count)
	return p, err
}

var errShortPage = errors.New("a page has fewer values than its header says")

func (r *pageReader) openValues(how format.Encoding, body []byte, count int) (parquet.ValueReader, error) {
	switch {
	case count == 0:
		return nil, nil
	case how == format.RLEDictionary || how == format.PlainDictionary: //nolint:staticcheck // older files have it
		indexes, err := parquet.RLEDictionary.DecodeInt32(nil, body)
		return &dictionaryValues{r.dictionary, indexes}, err
	}
	values, err := r.decodeValues(how, body, count)
	if err != nil {
		return nil, err
	}
	return r.column.Type().NewPage(0, count, values).Values(), nil
}

func (r *pageReader) decodeValues(how format.Encoding, body []byte, count int) (values encoding.Values, err error) {
	kind := r.column.Type()
	if how == format.DeltaBinaryPacked && kind.Kind() == parquet.Int32 {
		values, err = decodeInt32Deltas(body)
	} else {
		decoder := parquet.LookupEncoding(how)
		var room []byte
		if decoder.CanDecodeInPlace() {
			room = body
		}
		values, err = kind.Decode(kind.NewValues(room, nil), body, decoder)
	}
	switch {
	case err != nil:
		return values, err
	case count > countValues(values, kind):
		return values, errShortPage
	case kind.Kind() == parquet.ByteArray: // fastparquet pads its pages, about which the library would print a warning
		content, offsets := values.ByteArray()
		return encoding.ByteArrayValues(content, offsets[:count+1]), nil
	}
	return values, nil
}

// decodeInt32Deltas sums in 64 bits, because DuckDB lets the step between two 32-bit values take 33.
func decodeInt32Deltas(body []byte) (encoding.Values, error) {
	wide, err := parquet.DeltaBinaryPacked.DecodeInt64(nil, body)
	narrow := make([]int32, len(wide))
	for i, value := range wide {
		narrow[i] = int32(value)
	}
	return encoding.Int32Values(narrow), err
}

func countValues(values encoding.Values, kind parquet.Type) int {
	content, offsets := values.Data()
	switch kind.Kind() {
	case parquet.ByteArray:
		return len(offsets) - 1
	case parquet.Boolean:
		return 8 * len(content)
	}
	return len(content) / kind.EstimateSize(1)
}

// dictionaryValues reads the values of a dictionary that a page refers to.
type dictionaryValues struct {
	dictionary parquet.Dictionary
	indexes    []int32
}

func (d *dictionaryValues) ReadValues(values []parquet.Value) (int, error) {
	n := min(len(values), len(d.indexes))
	for _, index := range d.indexes[:n] {
		if d.dictionary == nil || index < 0 || int(index) >= d.dictionary.Len() {
			return 0, errors.New("a page refers to a value that its dictionary lacks")
		}
	}
	d.dictionary.Lookup(d.indexes[:n], values[:n])
	d.indexes = d.indexes[n:]
	return n, nil
}

// readValues fills values, or fails.
func readValues(from parquet.ValueReader, values []parquet.Value) error {
	if len(values) == 0 {
		return nil
	}
	n, err := from.ReadValues(values)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case n < len(values):
		return errShortPage
	}
	return nil
}

// read fills values with the next rows, of which the page must have enough.
func (p *page) read(values []parquet.Value) error {
	p.rows -= len(values)
	if p.defined == nil {
		return readValues(p.values, values)
	}
	defined := p.defined[:len(values)]
	p.defined = p.defined[len(values):]
	count := len(values) - bytes.Count(defined, []byte{0})
	if err := readValues(p.values, values[:count]); err != nil {
		return err
	}
	for row := len(values) - 1; row >= count; row-- { // moves the values apart to make room for the nulls
		if defined[row] == 0 {
			values[row] = parquet.NullValue()
		} else {
			count--
			values[row] = values[count]
		}
	}
	return nil
}
