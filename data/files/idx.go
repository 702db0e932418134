package files

import (
	"encoding/binary"
	"fmt"
	"io"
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

func openIDX(in *input, options Options) (*source, error) {
	sizes, err := readIDXHeader(in)
	if err != nil {
		return nil, err
	}
	a := array{format: "IDX", shape: sizes, valueBytes: 1, spell: spellUnsigned(binary.BigEndian), isImages: len(sizes) > 1}
	if len(sizes) == 1 {
		a.name = labelName
	}
	return a.open(in, options)
}

func readIDXHeader(r io.Reader) (sizes []int64, err error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, err
	}
	if magic[2] != idxUnsignedByte || magic[3] < 1 || magic[3] > 4 {
		return nil, fmt.Errorf("the IDX file has type %#02x and %d dimensions: only unsigned bytes (0x08) in 1 to 4 can be read", magic[2], magic[3])
	}
	stored := make([]uint32, magic[3])
	if err := binary.Read(r, binary.BigEndian, stored); err != nil {
		return nil, fmt.Errorf("the IDX header is incomplete: %w", err)
	}
	for _, size := range stored {
		sizes = append(sizes, int64(size))
	}
	return sizes, nil
}
