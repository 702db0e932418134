package files

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

const (
	npyMagic          = "\x93NUMPY"
	maxNPYHeaderBytes = 1 << 16
)

// The header is a Python dictionary, such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }.
var (
	npyType    = regexp.MustCompile(`'descr':\s*(?:'([<>|=]?)([a-zA-Z])(\d{0,6})([^']*)'|\[)`)
	npyFortran = regexp.MustCompile(`'fortran_order':\s*(True|False)`)
	npyShape   = regexp.MustCompile(`'shape':\s*\(([\d\s,L]*)\)`)
	wholes     = regexp.MustCompile(`\d+`)
)

func openNPY(in *input, options Options) (*source, error) {
	header, bytesRead, err := readNPYHeader(in)
	if err != nil {
		return nil, err
	}
	dtype, fortran, shape := npyType.FindStringSubmatch(header), npyFortran.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if dtype == nil || fortran == nil || shape == nil {
		return nil, fmt.Errorf("the npy header is damaged: %.100q", strings.TrimSpace(header))
	}
	a := &array{format: "npy"}
	if a.spell, a.valueBytes, err = npySpeller(dtype[1], dtype[2], dtype[3]+dtype[4]); err != nil {
		return nil, err
	}
	for _, digits := range wholes.FindAllString(shape[1], -1) {
		size, _ := strconv.ParseInt(digits, 10, 64) // too large a size becomes the largest, and is refused
		a.shape = append(a.shape, size)
	}
	a.isImages = dtype[2]+dtype[3] == "u1" && (len(a.shape) == 3 || len(a.shape) == 4)
	if !a.isImages && len(a.shape) != 1 && len(a.shape) != 2 {
		return nil, fmt.Errorf("the npy array has shape %v: a table has 1 or 2 dimensions, and images have 3 or 4 and the type uint8", a.shape)
	}
	if fortran[1] == "False" {
		return a.open(in, options)
	}
	stored, err := in.randomAccess(bytesRead)
	if err := cmp.Or(err, a.check(options)); err != nil {
		return nil, err
	}
	if stored.Size() != a.totalBytes() {
		return nil, a.sizeError(stored.Size())
	}
	return a.open(contextReader{in.ctx, &fortranReader{array: a, stored: stored}}, options)
}

func readNPYHeader(r io.Reader) (header string, bytesRead int64, err error) {
	start := make([]byte, len(npyMagic)+2)
	if _, err := io.ReadFull(r, start); err != nil {
		return "", 0, err
	}
	length := make([]byte, 4)
	switch version := start[len(npyMagic)]; version {
	case 1:
		length = length[:2]
	case 2, 3:
	default:
		return "", 0, fmt.Errorf("the npy file has version %d: only 1 to 3 can be read", version)
	}
	if _, err := io.ReadFull(r, length); err != nil {
		return "", 0, errCutShort
	}
	size := unsigned(binary.LittleEndian, length)
	if size > maxNPYHeaderBytes {
		return "", 0, fmt.Errorf("the npy header is past the limit of %d bytes", maxNPYHeaderBytes)
	}
	text, err := io.ReadAll(io.LimitReader(r, int64(size)))
	if err == nil && len(text) < int(size) {
		err = errCutShort
	}
	return string(text), int64(len(start) + len(length) + len(text)), err
}

// npySpeller reads the parts of a type such as <f4.
func npySpeller(endian, kind, size string) (spell speller, valueBytes int64, err error) {
	var order binary.ByteOrder = binary.LittleEndian
	if endian == ">" {
		order = binary.BigEndian
	}
	valueBytes, _ = strconv.ParseInt(size, 10, 32)
	switch kind + size {
	case "b1":
		return func(cell, value []byte) []byte { return appendBool(cell, value[0] != 0) }, 1, nil
	case "u1", "u2", "u4", "u8":
		return spellUnsigned(order), valueBytes, nil
	case "i1", "i2", "i4", "i8":
		return spellSigned(order), valueBytes, nil
	case "f2", "f4", "f8":
		return spellFloat(order), valueBytes, nil
	}
	switch {
	case kind == "U" && valueBytes > 0:
		return spellUTF32(order), 4 * valueBytes, nil
	case kind == "O":
		return nil, 0, errors.New("the npy array holds pickled Python objects, which are never read: save it with a numeric type")
	case kind == "":
		return nil, 0, errors.New("the npy array has named fields, which cannot be read: save the table as CSV or Parquet")
	}
	return nil, 0, fmt.Errorf("the npy array has the type %.20s: only booleans, integers, floats of up to 64 bits and strings can be read", kind+size)
}
