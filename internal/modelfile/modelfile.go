// Package modelfile owns the format of a saved model: one safetensors file with
// named float32 or float64 tensors and string metadata, to which it adds a
// format version and a checksum.
package modelfile

import "errors"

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
