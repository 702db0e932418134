package files

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/xigua-nn/xigua/data"
)

const (
	imageName = "image"
	labelName = "label"

	// The third byte of an IDX file gives the type of its values.
	idxUnsignedByte = 0x08
	idxDouble       = 0x0e
)

func isIDX(start []byte) bool {
	return len(start) >= 4 && start[0] == 0 && start[1] == 0 && start[2] >= idxUnsignedByte && start[2] <= idxDouble
}

func readIDX(r io.Reader) (*data.Table, error) {
	sizes, total, err := readIDXHeader(r)
	if err != nil {
		return nil, err
	}
	// ReadAll grows with what arrives, so a false header costs nothing. Asking
	// for one byte more finds trailing data and makes gzip verify its checksum.
	values, err := io.ReadAll(io.LimitReader(r, total+1))
	switch {
	case err != nil:
		return nil, err
	case int64(len(values)) < total:
		return nil, fmt.Errorf("the IDX file is cut short: sizes %v need %d bytes, but it has %d", sizes, total, len(values))
	case int64(len(values)) > total:
		return nil, fmt.Errorf("the IDX file has more than the %d bytes that its sizes %v need", total, sizes)
	case len(sizes) == 1:
		return data.NewTable(data.Numbers(labelName, values))
	}
	return data.NewTable(data.Images(imageName, values, sizes[1:]...))
}

func readIDXHeader(r io.Reader) (sizes []int, total int64, err error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, 0, err
	}
	if magic[2] != idxUnsignedByte || magic[3] < 1 || magic[3] > 4 {
		return nil, 0, fmt.Errorf("the IDX file has type %#02x and %d dimensions: only unsigned bytes (0x08) in 1 to 4 can be read", magic[2], magic[3])
	}
	stored := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, stored); err != nil {
		return nil, 0, fmt.Errorf("the IDX header is incomplete: %w", err)
	}
	total = 1
	for _, size := range stored {
		if size == 0 {
			return nil, 0, fmt.Errorf("the IDX file is empty: its sizes are %v", stored)
		}
		if stored[0] > maxCells || size > math.MaxInt32 || total > maxIDXBytes/int64(size) {
			return nil, 0, fmt.Errorf("the IDX sizes %v are past the limits of %d rows and %d GiB", stored, maxCells, maxIDXBytes>>30)
		}
		sizes, total = append(sizes, int(size)), total*int64(size)
	}
	return sizes, total, nil
}
