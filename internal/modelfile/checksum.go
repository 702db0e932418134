package modelfile

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/internal/tensorfile"
)

// checksum hashes every metadata entry but the checksum itself, then every
// tensor's name, type, shape and bytes. Both go in order of name, and each list
// and field follows its length, so different contents give different input.
type checksum struct{ hash.Hash }

func newChecksum(metadata map[string]string, tensors int) checksum {
	c := checksum{sha256.New()}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(metadata)), func(key string) bool { return key == checksumKey })
	c.addLength(uint64(len(keys)))
	for _, key := range keys {
		c.addFields(key, metadata[key])
	}
	c.addLength(uint64(tensors))
	return c
}

// beginTensor adds all of a tensor but its bytes, which the caller writes next.
func (c checksum) beginTensor(e tensorfile.Entry) {
	c.addFields(e.Name, e.DType.String(), fmt.Sprint(e.Shape))
	c.addLength(e.Bytes())
}

func (c checksum) addLength(length uint64) { c.Write(binary.LittleEndian.AppendUint64(nil, length)) }

func (c checksum) addFields(fields ...string) {
	for _, field := range fields {
		c.addLength(uint64(len(field)))
		_, _ = io.WriteString(c, field)
	}
}

func (c checksum) hex() string { return hex.EncodeToString(c.Sum(nil)) }
