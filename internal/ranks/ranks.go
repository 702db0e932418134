// Package ranks is what training needs from the other processes of a job, whatever connects them.
// Package cluster puts a [Team] into a context, and the fits that are given that context find it.
package ranks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Link connects the ranks. Every rank must make the sums and the broadcasts in the same order.
// Goroutines may share a link.
type Link interface {
	Rank() int
	Size() int

	// Sum32 and Sum64 replace each value by its sum over the ranks.
	Sum32(values []float32) error
	Sum64(values []float64) error
	// Broadcast returns the message of rank 0.
	Broadcast(message []byte) ([]byte, error)

	// Send may wait until another rank has polled for a long message, but not for a short one.
	Send(to, tag int, message []byte) error
	// Poll returns a message that has arrived under the tag, or nil.
	Poll(tag int) ([]byte, error)
}

// Team is one rank's view of the job. Nil is a process that works alone.
type Team struct{ link Link }

// Over returns the team that a link connects.
func Over(link Link) *Team {
	if link == nil || link.Size() <= 1 {
		return nil
	}
	return &Team{link}
}

type contextKey struct{}

// With returns a context whose fits are shared over the link. With nil they are done alone.
func With(ctx context.Context, link Link) context.Context {
	return context.WithValue(ctx, contextKey{}, Over(link))
}

// In returns the context's team.
func In(ctx context.Context) *Team {
	t, _ := ctx.Value(contextKey{}).(*Team)
	return t
}

// Rank counts from 0.
func (t *Team) Rank() int {
	if t == nil {
		return 0
	}
	return t.link.Rank()
}

// Size is the number of ranks.
func (t *Team) Size() int {
	if t == nil {
		return 1
	}
	return t.link.Size()
}

// Share returns this rank's stretch of a list that every rank has.
func (t *Team) Share(list []int) []int {
	return list[len(list)*t.Rank()/t.Size() : len(list)*(t.Rank()+1)/t.Size()]
}

// Sum replaces each value by its sum over the ranks.
func Sum[T float32 | float64](t *Team, values []T) error {
	if t == nil || len(values) == 0 {
		return nil
	}
	if single, ok := any(values).([]float32); ok {
		return t.link.Sum32(single)
	}
	return t.link.Sum64(any(values).([]float64))
}

// Total is [Sum] for variables.
func (t *Team) Total(values ...*float64) error {
	if t == nil {
		return nil
	}
	sums := make([]float64, len(values))
	for i, value := range values {
		sums[i] = *value
	}
	err := t.link.Sum64(sums)
	for i, value := range values {
		*value = sums[i]
	}
	return err
}

// Counts returns each rank's count.
func (t *Team) Counts(own int) ([]int, error) {
	sums, counts := make([]float64, t.Size()), make([]int, t.Size())
	sums[t.Rank()] = float64(own)
	err := Sum(t, sums)
	for rank, sum := range sums {
		counts[rank] = int(sum)
	}
	return counts, err
}

// Gather returns each rank's value, by way of JSON.
func Gather[V any](t *Team, own V) ([]V, error) {
	if t == nil {
		return []V{own}, nil
	}
	text, err := json.Marshal(own)
	lengths, sumErr := t.Counts(len(text))
	if sumErr != nil {
		return nil, sumErr
	}
	var bytesAsNumbers []float32
	for rank, length := range lengths {
		part := make([]float32, length)
		for i := 0; i < length && rank == t.Rank(); i++ {
			part[i] = float32(text[i])
		}
		bytesAsNumbers = append(bytesAsNumbers, part...)
	}
	err = cmp.Or(err, Sum(t, bytesAsNumbers))
	values := make([]V, len(lengths))
	for rank, length := range lengths {
		text = text[:0]
		for _, number := range bytesAsNumbers[:length] {
			text = append(text, byte(number))
		}
		err, bytesAsNumbers = cmp.Or(err, json.Unmarshal(text, &values[rank])), bytesAsNumbers[length:]
	}
	return values, err
}

// Agree fails on every rank unless all of them give the same details.
func (t *Team) Agree(what string, details ...any) error {
	if t == nil {
		return nil
	}
	digest := sha256.Sum256(fmt.Appendln(nil, details...))
	digests, err := t.Counts(int(digest[0]&0x7f)<<24 | int(digest[1])<<16 | int(digest[2])<<8 | int(digest[3]))
	for rank := 1; rank < len(digests) && err == nil; rank++ {
		if digests[rank] != digests[0] {
			err = fmt.Errorf("rank %d and rank 0 differ in %s", rank, what)
		}
	}
	return err
}

// Broadcast returns the message of rank 0.
func (t *Team) Broadcast(message []byte) ([]byte, error) {
	if t == nil {
		return message, nil
	}
	return t.link.Broadcast(message)
}
