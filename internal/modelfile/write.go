package modelfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/nlpodyssey/safetensors"
	"github.com/xigua-nn/xigua/internal/tensorfile"
)

// Source is a tensor that is written a chunk at a time. It is read twice, since the checksum comes first.
type Source struct {
	Shape     []int
	IsFloat64 bool
	ReadAt    func(values []float64, from int) // in row-major order
}

// Content is a model file that is ready to be written. The same content always gives the same bytes.
type Content struct {
	header  []byte
	entries []tensorfile.Entry // in the order of the file
	sources map[string]Source
}

// NewContent refuses whatever Read could not give back unchanged.
func NewContent(metadata map[string]string, sources map[string]Source) (*Content, error) {
	for key, value := range metadata {
		if key == versionKey || key == checksumKey || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("cannot save metadata %q: it is reserved or not UTF-8", key)
		}
	}
	complete := map[string]string{versionKey: strconv.Itoa(Version)}
	maps.Copy(complete, metadata)
	c := &Content{sources: sources}
	sum := newChecksum(complete, len(sources))
	views := map[string]headerView{}
	var chunks tensorfile.Chunks
	for _, name := range slices.Sorted(maps.Keys(sources)) {
		e, err := entryOf(name, sources[name])
		if err != nil {
			return nil, fmt.Errorf("cannot save tensor %q: %w", name, err)
		}
		sum.beginTensor(e)
		_ = chunks.Write(sum, e, sources[name].ReadAt) // a hash never fails
		c.entries = append(c.entries, e)
		views[name] = headerView{e}
	}
	complete[checksumKey] = sum.hex()
	var header bytes.Buffer
	if err := safetensors.SerializeToWriter(views, complete, &header); err != nil {
		return nil, err
	}
	if size := header.Len() - lengthBytes; size > maxHeaderBytes {
		return nil, fmt.Errorf("cannot save a header of %d bytes: the limit is %d", size, maxHeaderBytes)
	}
	c.header = header.Bytes()
	// The header puts the wider type first, so that every tensor is aligned.
	slices.SortStableFunc(c.entries, func(a, b tensorfile.Entry) int { return cmp.Compare(b.DType, a.DType) })
	return c, nil
}

// entryOf describes a tensor as if it were the first in the file.
func entryOf(name string, s Source) (e tensorfile.Entry, err error) {
	if name == metadataKey || !utf8.ValidString(name) {
		return e, errors.New("its name is reserved or not UTF-8")
	}
	e.Name = name
	e.DType = safetensors.F32
	if s.IsFloat64 {
		e.DType = safetensors.F64
	}
	e.Shape = make([]uint64, len(s.Shape))
	e.DataOffsets[1] = e.DType.Size()
	for i, length := range s.Shape {
		if length < 0 || length > math.MaxInt32 {
			return e, fmt.Errorf("shape %v is impossible", s.Shape)
		}
		e.Shape[i] = uint64(length)
		e.DataOffsets[1] *= uint64(length)
	}
	return e, nil
}

// headerView is a tensor without its bytes, for which the library writes the header alone.
type headerView struct{ entry tensorfile.Entry }

func (v headerView) DType() safetensors.DType { return v.entry.DType }
func (v headerView) Shape() []uint64          { return v.entry.Shape }
func (v headerView) DataLen() uint64          { return v.entry.Bytes() }
func (v headerView) Data() []byte             { return nil }

// Write writes the file to w.
func (c *Content) Write(w io.Writer) error {
	if _, err := w.Write(c.header); err != nil {
		return err
	}
	var chunks tensorfile.Chunks
	for _, e := range c.entries {
		if err := chunks.Write(w, e, c.sources[e.Name].ReadAt); err != nil {
			return err
		}
	}
	return nil
}

func (c *Content) size() int {
	size := len(c.header)
	for _, e := range c.entries {
		size += int(e.Bytes())
	}
	return size
}
