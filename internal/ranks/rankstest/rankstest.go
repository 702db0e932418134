// Package rankstest runs a job's ranks as goroutines, so that tests need no MPI.
package rankstest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/ranks"
)

// Run calls work once for each rank, all at once, and returns what each gave. As under a launcher,
// a rank that fails ends the waits of the others.
func Run[R any](ctx context.Context, size int, work func(ctx context.Context, rank int) (R, error)) ([]R, []error) {
	h := &hub{posted: make([]any, size), mail: map[[2]int][][]byte{}}
	h.changed = sync.NewCond(&h.mutex)
	results, failures := make([]R, size), make([]error, size)
	var group sync.WaitGroup
	for rank := range size {
		group.Go(func() {
			results[rank], failures[rank] = work(ranks.With(ctx, link{h, rank, size}), rank)
			h.mutex.Lock()
			defer h.mutex.Unlock()
			h.hasLeft = true
			h.changed.Broadcast()
		})
	}
	group.Wait()
	return results, failures
}

// ErrAbandoned is the error of a rank that waits for one which has returned.
var ErrAbandoned = errors.New("a rank has left the job")

type hub struct {
	mutex          sync.Mutex
	changed        *sync.Cond
	posted, last   []any
	arrived, round int
	hasLeft        bool
	mail           map[[2]int][][]byte // by rank and tag
}

type link struct {
	*hub
	rank, size int
}

func (l link) Rank() int { return l.rank }
func (l link) Size() int { return l.size }

// meet returns every rank's value.
func (l link) meet(value any) ([]any, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	round := l.round
	l.posted[l.rank] = value
	if l.arrived++; l.arrived == l.size {
		l.last, l.arrived, l.round = slices.Clone(l.posted), 0, round+1
		l.changed.Broadcast()
	}
	for l.round == round {
		if l.hasLeft {
			return nil, ErrAbandoned
		}
		l.changed.Wait()
	}
	return l.last, nil
}

func sum[T float32 | float64](l link, values []T) error {
	all, err := l.meet(slices.Clone(values))
	clear(values)
	for _, posted := range all {
		other, ok := posted.([]T)
		if !ok || len(other) != len(values) {
			return errors.New("the ranks are not making the same call")
		}
		for i, value := range other {
			values[i] += value
		}
	}
	return err
}

func (l link) Sum32(values []float32) error { return sum(l, values) }
func (l link) Sum64(values []float64) error { return sum(l, values) }

func (l link) Broadcast(message []byte) ([]byte, error) {
	all, err := l.meet(message)
	if err != nil {
		return nil, err
	}
	return slices.Clone(all[0].([]byte)), nil
}

func (l link) Send(to, tag int, message []byte) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.mail[[2]int{to, tag}] = append(l.mail[[2]int{to, tag}], message)
	return nil
}

func (l link) Poll(tag int) (message []byte, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if waiting := l.mail[[2]int{l.rank, tag}]; len(waiting) > 0 {
		message, l.mail[[2]int{l.rank, tag}] = waiting[0], waiting[1:]
	}
	return message, nil
}
