package files

import (
	"strconv"

	"github.com/xigua-nn/xigua/data"
)

// hasRowNames reports whether the header lacks the first column's name, as R's write.table leaves it. A
// header that lacks its last name looks the same, so the first cells must be distinct, and must be
// words or count from 1, unless the header is quoted as R quotes it.
func hasRowNames(records []record, isQuoted bool) bool {
	if len(records) < 2 {
		return false
	}
	header, rows := records[0], records[1:]
	length, alike := usualLength(rows)
	switch {
	case length != len(header.cells)+1 || usualExtent(rows) != length || 2*alike <= len(rows):
		return false
	case header.filled() != len(header.cells) || titleLength(records) > 0:
		return false
	case !isQuoted && (length == 2 || !header.allWords()): // a title, or a short row
		return false
	}
	seen := map[string]bool{}
	areWords, countUp := true, true
	for _, r := range rows {
		if len(r.cells) != length {
			continue
		}
		name := r.cells[0]
		if seen[name] {
			return false
		}
		seen[name] = true
		areWords = areWords && isWord(name)
		countUp = countUp && name == strconv.Itoa(len(seen))
	}
	return isQuoted || len(seen) > 2 && (areWords || countUp)
}

// dropRowNames leaves the names out, as R does not count them as a column. Dates stay, as they are an
// input, and so do names that Keep may ask for.
func (l *layout) dropRowNames(records []record, options Options) {
	l.hasRowNames = true
	if len(options.Keep) > 0 || data.IsDate(records[1].cells[0]) {
		options.note("the header has no name for the first column, so that is called %s", data.DefaultName(0))
		return
	}
	l.dropped = 1
	options.note("skipped the first cell of each row: the header has no name for it, so it is a row name as R writes them")
}
