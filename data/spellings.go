package data

import "slices"

// spellings remembers the cells of a number column, such as 007 and 1.50, that
// printing the number would not give back. The column may yet be wanted as text.
type spellings struct {
	rows []int32 // ascending
	ends []int   // where each row's part of text ends
	text []byte
}

func (s *spellings) add(row int, text string) {
	s.text = append(s.text, text...)
	s.rows = append(s.rows, int32(row))
	s.ends = append(s.ends, len(s.text))
}

func (s *spellings) find(row int) (string, bool) {
	i, ok := slices.BinarySearch(s.rows, int32(row))
	if !ok {
		return "", false
	}
	start := 0
	if i > 0 {
		start = s.ends[i-1]
	}
	return string(s.text[start:s.ends[i]]), true
}

func (s *spellings) subset(rows []int) (subset spellings) {
	if len(s.rows) == 0 {
		return subset
	}
	for i, row := range rows {
		if text, ok := s.find(row); ok {
			subset.add(i, text)
		}
	}
	return subset
}
