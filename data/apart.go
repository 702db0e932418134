package data

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// GroupFolds deals the rows into k folds of about equal size, so that the rows with one value of
// groups are all in one fold. A row with no value is a group of its own.
func GroupFolds(groups *Column, k int, seed uint64) ([][]int, error) {
	members, err := shuffledMembers(groups, seed)
	if err != nil {
		return nil, err
	}
	if k < 2 || k > len(members) {
		return nil, fmt.Errorf("cannot divide the %d groups of column %q into %d folds: there must be at least 2 folds, and a group for each", len(members), groups.name, k)
	}
	slices.SortStableFunc(members, func(a, b []int) int { return len(b) - len(a) })
	folds := make([][]int, k)
	for _, rows := range members {
		smallest := 0
		for i := range folds {
			if len(folds[i]) < len(folds[smallest]) {
				smallest = i
			}
		}
		folds[smallest] = append(folds[smallest], rows...)
	}
	for _, fold := range folds {
		slices.Sort(fold)
	}
	return folds, nil
}

// HoldOutGroups is [HoldOut] for whole groups, as in [GroupFolds]. It holds out at least one.
func HoldOutGroups(groups *Column, share float64, seed uint64) (train, held []int, err error) {
	members, err := shuffledMembers(groups, seed)
	if err = cmp.Or(err, checkShare(share)); err != nil {
		return nil, nil, err
	}
	if len(members) < 2 {
		return nil, nil, fmt.Errorf("column %q has too few groups to hold one out", groups.name)
	}
	wanted := share * float64(groups.rows)
	for i, rows := range members {
		isLastChance := i == len(members)-1 && held == nil && share > 0
		if comesCloser := float64(len(held))+float64(len(rows))/2 < wanted; isLastChance || comesCloser && len(held)+len(rows) < groups.rows {
			held = append(held, rows...)
		} else {
			train = append(train, rows...)
		}
	}
	slices.Sort(train)
	slices.Sort(held)
	return train, held, nil
}

func shuffledMembers(groups *Column, seed uint64) ([][]int, error) {
	if groups == nil {
		return nil, errors.New("there is no column of groups")
	}
	cells, err := groups.asText()
	if err != nil {
		return nil, err
	}
	var members [][]int
	numbers := map[string]int{}
	for row, code := range cells.codes {
		name := looseName(cells.levels[code])
		if _, known := numbers[name]; !known || code == missingCode {
			numbers[name], members = len(members), append(members, nil)
		}
		members[numbers[name]] = append(members[numbers[name]], row)
	}
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return members, nil
}

// Periods cuts the rows into k periods of about equal size, earliest first, by a column of dates or
// numbers. Rows of one time are in one period.
func Periods(times *Column, k int) ([][]int, error) {
	order, starts, err := inOrderOfTime(times)
	if err != nil {
		return nil, err
	}
	if k < 2 || k > len(starts) {
		return nil, fmt.Errorf("cannot divide the %d different times of column %q into %d periods", len(starts), times.name, k)
	}
	periods, first := make([][]int, k), 0
	for i := range k - 1 {
		next := min(max(nearest(starts, len(order)*(i+1)/k), first+1), len(starts)-(k-1-i))
		periods[i], first = slices.Sorted(slices.Values(order[starts[first]:starts[next]])), next
	}
	periods[k-1] = slices.Sorted(slices.Values(order[starts[first]:]))
	return periods, nil
}

// HoldOutLatest is [HoldOut] for the latest rows, as in [Periods]. It holds out at least one.
func HoldOutLatest(times *Column, share float64) (train, held []int, err error) {
	order, starts, err := inOrderOfTime(times)
	switch err = cmp.Or(err, checkShare(share)); {
	case err != nil:
		return nil, nil, err
	case share == 0:
		return allRows(len(order)), nil, nil
	case len(starts) < 2:
		return nil, nil, fmt.Errorf("column %q has too few different times to hold out the latest", times.name)
	}
	cut := starts[max(1, nearest(starts, int(math.Round((1-share)*float64(len(order))))))]
	return slices.Sorted(slices.Values(order[:cut])), slices.Sorted(slices.Values(order[cut:])), nil
}

// inOrderOfTime sorts the rows, and lists the places in that order at which a new time starts.
func inOrderOfTime(column *Column) (order, starts []int, err error) {
	if column == nil {
		return nil, nil, errors.New("there is no column of times")
	}
	times, err := InputColumn{}.Instants(column)
	if err != nil {
		return nil, nil, fmt.Errorf("a split by time needs dates or numbers: %w", err)
	}
	if row := slices.IndexFunc(times, math.IsNaN); row >= 0 {
		return nil, nil, column.cellError(row, "is no time, and a split by time needs one in every row")
	}
	order = allRows(len(times))
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(times[a], times[b]) })
	for i, row := range order {
		if i == 0 || times[row] != times[order[i-1]] {
			starts = append(starts, i)
		}
	}
	return order, starts, nil
}

// nearest returns the index of the sorted value that is closest to wanted.
func nearest(sorted []int, wanted int) int {
	i, _ := slices.BinarySearch(sorted, wanted)
	if i == len(sorted) || i > 0 && wanted-sorted[i-1] < sorted[i]-wanted {
		return i - 1
	}
	return i
}
