package data

import (
	"hash/maphash"
	"strings"
)

// dictionaryBuilder finds texts in a hash table of its own. For a column of a million different
// texts, such as timestamps, a map takes several times the time and the memory.
type dictionaryBuilder struct {
	dictionary
	slots []slot // a power of two of them, at most half full
}

// slot is free if its code is missingCode.
type slot struct {
	hash uint32
	code int32
}

var hashSeed = maphash.MakeSeed()

func (d *dictionaryBuilder) add(text string) {
	if d.levels == nil {
		d.levels, d.slots = []string{""}, make([]slot, 8)
	}
	d.codes = append(d.codes, d.code(text))
}

func (d *dictionaryBuilder) code(text string) int32 {
	if text == "" {
		return missingCode
	}
	hash, last := uint32(maphash.String(hashSeed, text)), uint32(len(d.slots)-1)
	i := hash & last
	for ; d.slots[i].code != missingCode; i = (i + 1) & last {
		if s := d.slots[i]; s.hash == hash && d.levels[s.code] == text {
			return s.code
		}
	}
	code := int32(len(d.levels))
	d.slots[i] = slot{hash, code}
	d.levels = append(d.levels, strings.Clone(text)) // or it would change with the buffer that it was read into
	if 2*len(d.levels) > len(d.slots) {
		d.grow()
	}
	return code
}

func (d *dictionaryBuilder) grow() {
	slots := make([]slot, 2*len(d.slots))
	last := uint32(len(slots) - 1)
	for _, s := range d.slots {
		if s.code != missingCode {
			i := s.hash & last
			for slots[i].code != missingCode {
				i = (i + 1) & last
			}
			slots[i] = s
		}
	}
	d.slots = slots
}
