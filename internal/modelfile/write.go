package modelfile

import (
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/nlpodyssey/safetensors"
)

// Write writes f to w. The same content always gives the same bytes.
func Write(w io.Writer, f *File) error {
	content, err := f.Marshal()
	if err != nil {
		return err
	}
	_, err = w.Write(content)
	return err
}

// Marshal returns the bytes of the file. It refuses whatever Read could not give back unchanged.
func (f *File) Marshal() ([]byte, error) {
	metadata := map[string]string{versionKey: strconv.Itoa(Version)}
	for key, value := range f.Metadata {
		if key == versionKey || key == checksumKey || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return nil, fmt.Errorf("cannot save metadata %q: it is reserved or not UTF-8", key)
		}
		metadata[key] = value
	}
	views := make(map[string]view, len(f.Tensors))
	for name, tensor := range f.Tensors {
		if name == metadataKey || !utf8.ValidString(name) {
			return nil, fmt.Errorf("cannot save tensor %q: its name is reserved or not UTF-8", name)
		}
		v, err := tensor.encode()
		if err != nil {
			return nil, fmt.Errorf("cannot save tensor %q: %w", name, err)
		}
		views[name] = v
	}
	metadata[checksumKey] = checksum(metadata, views)
	content, err := safetensors.Serialize(views, metadata)
	if err != nil {
		return nil, err
	}
	if size := binary.LittleEndian.Uint64(content); size > maxHeaderBytes {
		return nil, fmt.Errorf("cannot save a header of %d bytes: the limit is %d", size, maxHeaderBytes)
	}
	return content, nil
}
