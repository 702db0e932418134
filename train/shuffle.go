package train

import (
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ranks"
)

// stretch is this rank's part of a list of rows that goes on through the ranks, in their order.
type stretch struct {
	rows         []int
	first, total int // in the whole list
}

func newStretch(rows []int, team *ranks.Team) (stretch, error) {
	s := stretch{rows: rows}
	counts, err := team.Counts(len(rows))
	for rank, count := range counts {
		if s.total += count; rank < team.Rank() {
			s.first += count
		}
	}
	return s, err
}

// These stand for the rows of other ranks.
const (
	earlierRow = -1
	laterRow   = -2
)

func isOtherRanks(row int) bool { return row == earlierRow || row == laterRow }

func (s stretch) at(place int) int {
	switch place -= s.first; {
	case place < 0:
		return earlierRow
	case place >= len(s.rows):
		return laterRow
	}
	return s.rows[place]
}

// shuffle fills order with the whole list, batch after batch. The list is cut into as many strata as a
// batch has rows, and the batch draws one from each: first the short last batch, then the others from what is left.
// So every batch is ascending, and has about as many rows of each rank, however many ranks there are.
func (s stretch) shuffle(order []int, batch int, random *rand.Rand) {
	depth := s.total / batch
	last := order[depth*batch:]
	turn := random.IntN(s.total) // or the rows of the shorter strata would be drawn more often
	for i := range last {
		from, to := s.total*i/len(last), s.total*(i+1)/len(last)
		last[i] = (turn + from + random.IntN(to-from)) % s.total
	}
	slices.Sort(last)
	stratum, placed := 0, 0
	for place := range s.total {
		if len(last) > 0 && last[0] == place {
			last[0] = s.at(place)
			last = last[1:]
			continue
		}
		drawn := random.IntN(placed+1)*batch + stratum
		order[placed*batch+stratum] = order[drawn]
		order[drawn] = s.at(place)
		if placed++; placed == depth {
			stratum, placed = stratum+1, 0
		}
	}
}
