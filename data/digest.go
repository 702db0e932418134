package data

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
)

// Digest returns a short text by which to tell tables apart.
func (t *Table) Digest() string {
	sums := make([]uint32, len(t.columns))
	_ = inParallel(len(sums), len(sums)*t.rows, func(i int) error {
		sums[i] = t.columns[i].digest()
		return nil
	})
	return fmt.Sprintf("%x", sums)
}

func (c *Column) digest() uint32 {
	hash := crc32.NewIEEE()
	fmt.Fprintln(hash, c.name, c.kind, c.rows, c.decimal, c.order, c.reading, c.shape, c.levels)
	if c.unread != nil {
		fmt.Fprintln(hash, c.unread.source.Digest, c.origin)
	}
	_, _ = hash.Write(c.pixels)
	var cells []byte
	numbers := make([]float64, blockRows)
	for start := 0; start < c.rows && c.kind != Image && c.unread == nil; start += blockRows {
		count := min(blockRows, c.rows-start)
		if cells = cells[:0]; c.codes != nil {
			cells, _ = binary.Append(cells, binary.LittleEndian, c.codes[start:][:count])
		} else if c.readNumbers(numbers[:count], start, 0) == nil {
			for _, number := range numbers[:count] {
				cells = binary.LittleEndian.AppendUint64(cells, math.Float64bits(number))
			}
		}
		_, _ = hash.Write(cells)
	}
	return hash.Sum32()
}
