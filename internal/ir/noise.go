package ir

import (
	"math"
	"math/bits"
)

// Noise returns a function of no arguments whose result is spread evenly over [1, 2). Each number
// depends on nothing but the key and its own index, counted from first, so any part can be made alone.
func Noise(key func() (key uint64, first int)) *Function {
	f := OnFloats("noise", func(result []float64, _ [][]float64) error {
		k, first := key()
		for i := range result {
			result[i] = float64(NoiseAt(k, first+i))
		}
		return nil
	})
	f.NoiseKey = key
	return f
}

// NoiseAt is one number of [Noise].
func NoiseAt(key uint64, index int) float32 {
	return math.Float32frombits(uint32(NoisePair(key, index/2) >> (index % 2 * 32)))
}

// NoisePair returns the bits of the numbers 2i and 2i+1 as float32, the first in the low half.
// The mixing is that of Wang Yi's wyrand.
func NoisePair(key uint64, i int) uint64 {
	const fractions, ones = 0x007fffff_007fffff, 0x3f800000_3f800000
	state := key + uint64(i)*0xa0761d6478bd642f
	high, low := bits.Mul64(state, state^0xe7037ed1a0b428db)
	return (high^low)&fractions | ones
}
