package data

// chunkRows is how many numbers are packed together.
const chunkRows = 1024

// compact stores the plain numbers of a file in as few bits as each chunk of rows needs.
type compact struct {
	chunks    []chunk
	spellings spellings
}

type chunk struct{ digits, styles packed }

func (s *compact) at(row int) plain {
	c := &s.chunks[row/chunkRows]
	return plain{c.digits.get(row % chunkRows), uint32(c.styles.get(row % chunkRows))}
}

func (s *compact) text(row int, decimal rune) string {
	if text, ok := s.spellings.find(row); ok {
		return text
	}
	return s.at(row).text(decimal)
}

// values fills into with the numbers from row start on.
func (s *compact) values(into []float64, start int) {
	var digits, styles [128]uint64
	for len(into) > 0 {
		c, offset := &s.chunks[start/chunkRows], start%chunkRows
		n := min(len(into), len(digits), chunkRows-offset)
		c.digits.unpack(digits[:n], offset)
		c.styles.unpack(styles[:n], offset)
		for i := range n {
			into[i] = plain{digits[i], uint32(styles[i])}.value()
		}
		into, start = into[n:], start+n
	}
}

func (s *compact) subset(rows []int) *compact {
	var b compactBuilder
	for _, row := range rows {
		b.add(s.at(row))
	}
	b.spellings = s.spellings.subset(rows)
	return b.finish()
}

type compactBuilder struct {
	compact
	// The rows that wait to fill a chunk.
	digits []uint64
	styles []uint32
}

func (b *compactBuilder) add(p plain) {
	b.digits = append(b.digits, p.digits)
	b.styles = append(b.styles, p.style)
	if len(b.digits) == chunkRows {
		b.packWaiting()
	}
}

func (b *compactBuilder) packWaiting() {
	if len(b.digits) > 0 {
		b.chunks = append(b.chunks, chunk{pack(b.digits), pack(b.styles)})
		b.digits, b.styles = b.digits[:0], b.styles[:0]
	}
}

// finish returns the numbers and empties the builder.
func (b *compactBuilder) finish() *compact {
	b.packWaiting()
	finished := b.compact
	b.compact = compact{}
	return &finished
}
