// Package statedict turns the tensors of a PyTorch module, saved as safetensors, into the parameters of
// the same network made from package layers.
package statedict

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/nlpodyssey/safetensors"
	"github.com/xigua-nn/xigua/internal/tensorfile"
)

const maxHeaderBytes = 100_000_000 // the format's own limit

var errNotWhole = errors.New("the file is not whole, or not safetensors")

// readHeader lists the tensors in the order in which r gives them next.
func readHeader(r io.Reader) ([]tensorfile.Entry, error) {
	var length [8]byte
	_, err := io.ReadFull(r, length[:])
	size := binary.LittleEndian.Uint64(length[:])
	switch {
	case bytes.HasPrefix(length[:], []byte("PK\x03\x04")):
		return nil, errors.New("the file is a pickle of torch.save: write it with safetensors.torch.save_file instead")
	case err != nil:
		return nil, explainEOF(err)
	case size > maxHeaderBytes:
		return nil, fmt.Errorf("%w: its header would have %d bytes", errNotWhole, size)
	}
	var text bytes.Buffer
	if _, err := io.CopyN(&text, r, int64(size)); err != nil {
		return nil, explainEOF(err)
	}
	var header safetensors.Metadata
	if err := json.Unmarshal(text.Bytes(), &header); err != nil {
		return nil, fmt.Errorf("%w: %w", errNotWhole, err)
	}
	entries, err := tensorfile.Entries(header)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errNotWhole, err)
	}
	return entries, nil
}

// readTensors streams each tensor to its destinations, and skips one that has none.
func readTensors(r io.Reader, entries []tensorfile.Entry, destinations map[string][]destination) error {
	var chunks tensorfile.Chunks
	for _, e := range entries {
		if err := readTensor(r, e, destinations[e.Name], &chunks); err != nil {
			return fmt.Errorf("tensor %q: %w", e.Name, explainEOF(err))
		}
	}
	if n, err := io.CopyN(io.Discard, r, 1); n > 0 {
		return fmt.Errorf("%w: there are bytes after its last tensor", errNotWhole)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func readTensor(r io.Reader, e tensorfile.Entry, destinations []destination, chunks *tensorfile.Chunks) error {
	if len(destinations) == 0 {
		_, err := io.CopyN(io.Discard, r, int64(e.Bytes()))
		return err
	}
	chunkSize := tensorfile.ChunkSize
	for _, d := range destinations {
		if d.isReversed() {
			chunkSize = d.chunkSize()
		}
	}
	return chunks.Read(r, e, chunkSize, func(values []float64, from int) error {
		for _, d := range destinations {
			if err := d.take(values, from); err != nil {
				return err
			}
		}
		return nil
	})
}

func explainEOF(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: it is cut short", errNotWhole)
	}
	return err
}
