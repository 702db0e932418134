package translate

import "math/rand/v2"

// Stream decides the numbers that random ops draw. They depend on nothing but its fields and the
// op's place in its graph, so they are the same for any number of threads, and a gradient can draw
// the same numbers again.
type Stream struct {
	Seed uint64
	Run  uint64 // counted by whoever runs the graph
}

// generator returns the source for one op in the current run.
func (s *Stream) generator(place int64) *rand.Rand {
	return rand.New(rand.NewPCG(rand.NewPCG(s.Seed, uint64(place)).Uint64(), rand.NewPCG(s.Run, s.Run).Uint64()))
}
