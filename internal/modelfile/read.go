package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/nlpodyssey/safetensors"
)

// Load hands the file at path to read, and names the path in read's error.
func Load[M any](path string, read func(io.Reader) (*M, error)) (*M, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	m, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read reads a model file, which must end where r does. Memory grows with the
// bytes that arrive, never with the sizes that the header claims.
func Read(r io.Reader) (*File, error) {
	var content bytes.Buffer
	header, err := readHeader(&content, r)
	if err != nil {
		return nil, err
	}
	metadata := header.Metadata()
	if err := checkVersion(metadata); err != nil {
		return nil, err
	}
	var dataBytes uint64
	for _, info := range header.Tensors() {
		dataBytes = max(dataBytes, info.DataOffsets[1])
	}
	if err := readPart(&content, r, dataBytes, "tensors"); err != nil {
		return nil, err
	}
	if n, err := io.CopyN(io.Discard, r, 1); n > 0 {
		return nil, fmt.Errorf("%w: there are bytes after its last tensor", ErrAltered)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return unmarshal(content.Bytes(), metadata)
}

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

func readPart(content *bytes.Buffer, r io.Reader, size uint64, part string) error {
	n, err := io.CopyN(content, r, int64(min(size, math.MaxInt64)))
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: %d bytes of its %s are missing", ErrTruncated, size-uint64(n), part)
	}
	return err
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

func unmarshal(content []byte, metadata map[string]string) (*File, error) {
	stored, err := safetensors.Deserialize(content)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrAltered, err)
	}
	views := make(map[string]safetensors.TensorView, stored.Len())
	for _, t := range stored.Tensors() {
		views[t.Name] = t.TensorView
	}
	if checksum(metadata, views) != metadata[checksumKey] {
		return nil, fmt.Errorf("%w: its checksum does not match its content", ErrAltered)
	}
	delete(metadata, versionKey)
	delete(metadata, checksumKey)
	f := &File{Tensors: make(map[string]Tensor, len(views)), Metadata: metadata}
	for name, v := range views {
		if f.Tensors[name], err = decode(v); err != nil {
			return nil, fmt.Errorf("%w: tensor %q: %w", ErrAltered, name, err)
		}
	}
	return f, nil
}
