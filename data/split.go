package data

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// HoldOut divides the row indices 0 to rows-1 at random, and holds out the
// given share of them, rounded to the nearest row. Both lists are ascending,
// and the same seed gives the same lists. A share of 0 holds out nothing.
//
// If classes gives each row's class, every class is held out in proportion and
// keeps at least one training row. Pass nil for regression.
func HoldOut(rows int, share float64, classes []int, seed uint64) (train, held []int, err error) {
	switch {
	case rows <= 0:
		return nil, nil, fmt.Errorf("cannot split %d rows", rows)
	case rows > maxRows:
		return nil, nil, fmt.Errorf("%d rows are more than the limit of %d", rows, maxRows)
	case checkShare(share) != nil:
		return nil, nil, checkShare(share)
	case classes != nil && len(classes) != rows:
		return nil, nil, fmt.Errorf("there are %d rows, but classes for %d", rows, len(classes))
	}
	count := int(math.Round(share * float64(rows)))
	if share > 0 && count == 0 || count == rows {
		return nil, nil, fmt.Errorf("a share of %v of %d rows would hold out %d and train on %d: each side needs at least one row",
			share, rows, count, rows-count)
	}
	groups := shuffledGroups(rows, classes, seed)
	if count > rows-len(groups) {
		return nil, nil, fmt.Errorf("a share of %v of %d rows would hold out %d and train on %d, too few to keep a row of each of the %d classes",
			share, rows, count, rows-count, len(groups))
	}
	for i, quota := range quotas(groups, count, rows) {
		held = append(held, groups[i][:quota]...)
		train = append(train, groups[i][quota:]...)
	}
	slices.Sort(train)
	slices.Sort(held)
	return train, held, nil
}

func checkShare(share float64) error {
	if !(share >= 0 && share < 1) {
		return fmt.Errorf("the held-out share is %v, but must be at least 0 and below 1", share)
	}
	return nil
}

// Sample returns a copy of the rows if there are at most count, and otherwise one from each of count equal
// stretches of them. It always makes the same choice.
func Sample(rows []int, count int) []int {
	if len(rows) <= count {
		return slices.Clone(rows)
	}
	random, sample := rand.New(rand.NewPCG(0, 0)), make([]int, max(count, 0))
	for i := range sample {
		from, to := len(rows)*i/count, len(rows)*(i+1)/count
		sample[i] = rows[from+random.IntN(to-from)]
	}
	return sample
}

// shuffledGroups lists the rows of each class. How the classes are numbered has
// no effect on the result.
func shuffledGroups(rows int, classes []int, seed uint64) [][]int {
	order := rand.New(rand.NewPCG(seed, 0)).Perm(rows)
	if classes == nil {
		return [][]int{order}
	}
	var groups [][]int
	groupOf := map[int]int{}
	for _, row := range order {
		group, ok := groupOf[classes[row]]
		if !ok {
			group, groupOf[classes[row]] = len(groups), len(groups)
			groups = append(groups, nil)
		}
		groups[group] = append(groups[group], row)
	}
	return groups
}

// quotas shares count rows among the groups by the largest remainders, and
// leaves each group a row.
func quotas(groups [][]int, count, rows int) []int {
	quota := make([]int, len(groups))
	left := count
	for i, group := range groups {
		quota[i] = len(group) * count / rows
		left -= quota[i]
	}
	open := allRows(len(groups))
	slices.SortStableFunc(open, func(a, b int) int {
		return cmp.Compare(len(groups[b])*count%rows, len(groups[a])*count%rows)
	})
	for left > 0 {
		open = slices.DeleteFunc(open, func(i int) bool { return quota[i] == len(groups[i])-1 })
		for _, i := range open[:min(left, len(open))] {
			quota[i]++
			left--
		}
	}
	return quota
}
