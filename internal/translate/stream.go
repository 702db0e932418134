package translate

import "math/rand/v2"

// Stream decides the numbers that random ops draw. They depend on nothing but its fields and the
// op's place in its graph, so they are the same for any number of threads, and a gradient can draw
// the same numbers again.
type Stream struct {
	Seed   uint64
	Run    uint64 // counted by whoever runs the graph
	Sample uint64 // tells apart the runs that do not count as a Run

	// If a run has only some rows of a batch: how many, and how many come before them.
	Rows, RowsBefore int
}

// key returns what decides the numbers of one op in the current run.
func (s *Stream) key(place int64) uint64 {
	return rand.NewPCG(rand.NewPCG(s.Seed, uint64(place)).Uint64(), rand.NewPCG(s.Run+s.Sample, s.Run).Uint64()).Uint64()
}

// first returns how many numbers of the whole batch come before those of an op that draws so many.
func (s *Stream) first(size int) int { return s.RowsBefore * (size / max(s.Rows, 1)) }
