package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/nlpodyssey/safetensors"
)

func readHeader(content *bytes.Buffer, r io.Reader) (header safetensors.Metadata, err error) {
	const opening = `{"`
	if _, err := io.CopyN(content, r, lengthBytes+int64(len(opening))); errors.Is(err, io.EOF) {
		return header, fmt.Errorf("%w, or is not a model at all: it has only %d bytes", ErrTruncated, content.Len())
	} else if err != nil {
		return header, err
	}
	size := binary.LittleEndian.Uint64(content.Bytes())
	if size < uint64(len(opening)) || size > maxHeaderBytes || !bytes.HasSuffix(content.Bytes(), []byte(opening)) {
		return header, fmt.Errorf("%w: it does not start as a safetensors file does", ErrForeign)
	}
	if err := readPart(content, r, size-uint64(len(opening)), "header"); err != nil {
		return header, err
	}
	if err := json.Unmarshal(content.Bytes()[lengthBytes:], &header); err != nil {
		return header, unreadableHeader(content.Bytes()[lengthBytes:], err)
	}
	return header, nil
}

// unreadableHeader tells damage from sound files with tensor types that the
// library does not know.
func unreadableHeader(header []byte, cause error) error {
	var loose struct {
		Metadata map[string]string `json:"__metadata__"`
	}
	if json.Unmarshal(header, &loose) == nil {
		if err := checkVersion(loose.Metadata); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: its header cannot be read: %w", ErrAltered, cause)
}

func readPart(content io.Writer, r io.Reader, size uint64, part string) error {
	n, err := io.CopyN(content, r, int64(min(size, math.MaxInt64)))
	if errors.Is(err, io.EOF) {
		return missing(size-uint64(n), part)
	}
	return err
}

func missing(bytes uint64, part string) error {
	return fmt.Errorf("%w: %d bytes of its %s are missing", ErrTruncated, bytes, part)
}

func checkVersion(metadata map[string]string) error {
	text, ok := metadata[versionKey]
	if !ok {
		return fmt.Errorf("%w: it is a safetensors file from another program", ErrForeign)
	}
	switch version, err := strconv.Atoi(text); {
	case err != nil || version < 1:
		return fmt.Errorf("%w: its format version is %.20q", ErrAltered, text)
	case version > Version:
		return fmt.Errorf("%w: its format version is %d, and this build reads up to %d", ErrNewer, version, Version)
	}
	return nil
}
