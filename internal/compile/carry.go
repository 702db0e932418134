package compile

// carry keeps the sums of a Scatter short. Whenever a row has had longestSum terms, its sums move
// into float64 totals, and it starts again from zeros.
type carry[T Float] struct {
	rows   interval
	cols   int
	counts []int32   // of the terms of each row
	slots  []int32   // where each row has its totals, once it has had longestSum terms
	totals []float64 // with room for as many rows as can have that many
}

// newCarry returns nil if so few terms need none.
func newCarry[T Float](rows interval, cols, terms int) *carry[T] {
	if terms <= longestSum {
		return nil
	}
	counts, slots := make([]int32, rows.length()), make([]int32, rows.length())
	return &carry[T]{rows, cols, counts, slots, make([]float64, 0, min(rows.length(), terms/longestSum)*cols)}
}

// count notes that a term was added to the sums of a row.
func (c *carry[T]) count(row int, sums []T) {
	row -= c.rows.from
	c.counts[row]++
	if c.counts[row]%longestSum != 0 {
		return
	}
	if c.counts[row] == longestSum {
		c.slots[row] = int32(len(c.totals))
		c.totals = c.totals[:len(c.totals)+c.cols]
	}
	for i, sum := range sums {
		c.totals[int(c.slots[row])+i] += float64(sum)
	}
	clear(sums)
}

// giveBack adds the totals to their rows, and gets ready for the next run.
func (c *carry[T]) giveBack(to *Matrix[T]) {
	for row, count := range c.counts {
		if count >= longestSum {
			sums := to.row(c.rows.from + row)
			for i := range sums {
				sums[i] = T(float64(sums[i]) + c.totals[int(c.slots[row])+i])
			}
		}
	}
	clear(c.counts)
	clear(c.totals)
	c.totals = c.totals[:0]
}
