package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/nlpodyssey/safetensors"
	"github.com/xigua-nn/xigua/internal/tensorfile"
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

// Reader streams the tensors of a model file to where its caller keeps them.
type Reader struct {
	metadata map[string]string
	entries  []tensorfile.Entry // in order of name
	input    io.Reader          // what follows the header
	size     int64              // of all tensors, in bytes
}

// Sink takes a chunk of a tensor's values, and its position in row-major order.
type Sink func(values []float64, from int)

// NewReader reads the header of a model file, which must end where r does.
func NewReader(r io.Reader) (*Reader, error) {
	if r == nil {
		return nil, errors.New("the reader is nil")
	}
	header, err := readHeader(new(bytes.Buffer), r)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(header.Metadata()); err != nil {
		return nil, err
	}
	var size uint64
	for _, info := range header.Tensors() {
		size = max(size, info.DataOffsets[1])
	}
	entries, err := floatEntries(header)
	if err != nil {
		return nil, cmp.Or(readPart(io.Discard, r, size, "tensors"), fmt.Errorf("%w: %w", ErrAltered, err))
	}
	slices.SortFunc(entries, func(a, b tensorfile.Entry) int { return cmp.Compare(a.Name, b.Name) })
	return &Reader{header.Metadata(), entries, r, int64(min(size, math.MaxInt64))}, nil
}

func floatEntries(header safetensors.Metadata) ([]tensorfile.Entry, error) {
	entries, err := tensorfile.Entries(header)
	for _, e := range entries {
		if e.DType != safetensors.F32 && e.DType != safetensors.F64 {
			return nil, fmt.Errorf("tensor %q: type %v is neither F32 nor F64", e.Name, e.DType)
		}
	}
	return entries, err
}

// HasFloat64 reports whether any tensor is in that precision.
func (r *Reader) HasFloat64() bool {
	return slices.ContainsFunc(r.entries, func(e tensorfile.Entry) bool { return e.DType == safetensors.F64 })
}

// Read streams each tensor into the sink that allocate returns for it, and returns the caller's metadata.
// After an error, what the sinks got is worthless. Memory grows with the bytes that the file has, never
// with the sizes that its header claims.
func (r *Reader) Read(allocate func(tensorfile.Entry) Sink) (map[string]string, error) {
	unread := &io.LimitedReader{R: r.input, N: r.size}
	sum := newChecksum(r.metadata, len(r.entries))
	err := r.readTensors(unread, sum, allocate)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, missing(uint64(unread.N), "tensors")
	} else if err != nil {
		return nil, err
	}
	if n, err := io.CopyN(io.Discard, r.input, 1); n > 0 {
		return nil, fmt.Errorf("%w: there are bytes after its last tensor", ErrAltered)
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	if sum.hex() != r.metadata[checksumKey] {
		return nil, fmt.Errorf("%w: its checksum does not match its content", ErrAltered)
	}
	delete(r.metadata, versionKey)
	delete(r.metadata, checksumKey)
	return r.metadata, nil
}

func (r *Reader) readTensors(unread io.Reader, sum checksum, allocate func(tensorfile.Entry) Sink) error {
	tensors, err := r.confirmSizes(unread)
	if err != nil {
		return err
	}
	tensors, err = r.inOrderOfName(tensors)
	if err != nil {
		return err
	}
	tensors = io.TeeReader(tensors, sum)
	var chunks tensorfile.Chunks
	for _, e := range r.entries {
		sum.beginTensor(e)
		sink := allocate(e)
		err := chunks.Read(tensors, e, tensorfile.ChunkSize, func(values []float64, from int) error {
			sink(values, from)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// confirmSizes makes sure that the header's sizes are real, before memory is allocated for them. A file tells its
// length. A stream must first deliver a quarter of its largest tensor, so it can claim only four times what it has.
func (r *Reader) confirmSizes(unread io.Reader) (io.Reader, error) {
	if left, isKnown := bytesLeft(r.input); isKnown {
		if left < r.size {
			return nil, missing(uint64(r.size-left), "tensors")
		}
		return unread, nil
	}
	var largest uint64
	for _, e := range r.entries {
		largest = max(largest, e.Bytes())
	}
	var parts []io.Reader
	for ahead := largest / 4; ahead > 0; {
		part := make([]byte, min(ahead, 64<<10))
		if _, err := io.ReadFull(unread, part); err != nil {
			return nil, err
		}
		parts = append(parts, bytes.NewReader(part))
		ahead -= uint64(len(part))
	}
	return io.MultiReader(append(parts, unread)...), nil
}

// bytesLeft knows the length of an ordinary file, and of bytes in memory.
func bytesLeft(r io.Reader) (left int64, isKnown bool) {
	switch r := r.(type) {
	case *bytes.Reader:
		return int64(r.Len()), true
	case *os.File:
		info, statErr := r.Stat()
		at, seekErr := r.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			return info.Size() - at, true
		}
	}
	return 0, false
}

// inOrderOfName gives the tensors' bytes in the order of the checksum. That is the order of a model's
// file. A checkpoint, which mixes precisions, has another, and must be held in memory.
func (r *Reader) inOrderOfName(tensors io.Reader) (io.Reader, error) {
	if slices.IsSortedFunc(r.entries, func(a, b tensorfile.Entry) int { return cmp.Compare(a.DataOffsets[0], b.DataOffsets[0]) }) {
		return tensors, nil
	}
	var content bytes.Buffer
	if _, err := io.CopyN(&content, tensors, r.size); err != nil {
		return nil, err
	}
	var parts []io.Reader
	for _, e := range r.entries {
		parts = append(parts, bytes.NewReader(content.Bytes()[e.DataOffsets[0]:e.DataOffsets[1]]))
	}
	return io.MultiReader(parts...), nil
}
