// Package modelfile owns the format of a saved model: one safetensors file with
// named float32 or float64 tensors and string metadata, to which it adds a
// format version and a checksum.
package modelfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// Version is the format version that this package writes, and the newest it reads. Version 2 only adds
// fields to the metadata, which a reader of version 1 would pass over, and so predict wrongly.
const Version = 2

const (
	versionKey  = "xigua.version"
	checksumKey = "xigua.sha256"
	metadataKey = "__metadata__" // safetensors' own entry among the tensors

	lengthBytes    = 8 // the file starts with the length of its header
	maxHeaderBytes = 64 << 20
)

// The reasons for refusing a file. Test for them with [errors.Is].
var (
	ErrForeign   = errors.New("not a xigua model")
	ErrTruncated = errors.New("the model file is cut short")
	ErrAltered   = errors.New("the model file is damaged or was altered")
	ErrNewer     = errors.New("the model file needs a newer xigua")
)

// File is the content of a model file.
type File struct {
	Tensors map[string]Tensor
	// Metadata holds the caller's entries, such as JSON for the architecture.
	// The version and the checksum are not among them.
	Metadata map[string]string
}

// checksum hashes every metadata entry but the checksum itself, then every
// tensor's name, type, shape and bytes. Both go in order of name, and each list
// and field follows its length, so different contents give different input.
func checksum[V safetensors.View](metadata map[string]string, tensors map[string]V) string {
	hash := sha256.New()
	count := func(n int) { hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(n))) }
	fields := func(values ...[]byte) {
		for _, value := range values {
			count(len(value))
			hash.Write(value)
		}
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(metadata)), func(key string) bool { return key == checksumKey })
	count(len(keys))
	for _, key := range keys {
		fields([]byte(key), []byte(metadata[key]))
	}
	count(len(tensors))
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		t := tensors[name]
		fields([]byte(name), []byte(t.DType().String()), fmt.Append(nil, t.Shape()), t.Data())
	}
	return hex.EncodeToString(hash.Sum(nil))
}
