package files

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// maxLZ4Ratio is the most that LZ4 can compress.
const maxLZ4Ratio = 255

// decompress returns the size bytes of a page. It may reuse buffer.
func decompress(codec format.CompressionCodec, buffer, packed []byte, size int) (page []byte, err error) {
	switch {
	case len(packed) == 0: // a page of nulls alone
	case codec == format.Lz4 || codec == format.Lz4Raw:
		room := max(0, min(size, maxLZ4Ratio*len(packed)))
		page = slices.Grow(buffer[:0], room)[:room]
		if codec == format.Lz4Raw || !unpackHadoopLZ4(page, packed) { // older writers gave both forms one name
			var n int
			n, err = lz4.UncompressBlock(packed, page)
			page = page[:n]
		}
	default:
		page, err = parquet.LookupCompressionCodec(codec).Decode(buffer[:0], packed)
	}
	if err == nil && len(page) != size {
		err = fmt.Errorf("a page has %d bytes, but its header says %d", len(page), size)
	}
	return page, err
}

// unpackHadoopLZ4 reports whether packed has Hadoop's form and fills the page. Each frame is its
// unpacked size followed by LZ4 blocks, and each block starts with its packed size.
func unpackHadoopLZ4(page, packed []byte) bool {
	frameLeft := 0
	for len(packed) >= 4 {
		size := int(binary.BigEndian.Uint32(packed))
		packed = packed[4:]
		if frameLeft == 0 {
			frameLeft = size
			continue
		}
		if size < 0 || size > len(packed) {
			return false
		}
		n, err := lz4.UncompressBlock(packed[:size], page)
		if err != nil {
			return false
		}
		page, packed, frameLeft = page[n:], packed[size:], frameLeft-n
	}
	return len(page) == 0 && len(packed) == 0 && frameLeft == 0
}
