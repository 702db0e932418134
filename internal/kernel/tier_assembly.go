//go:build (amd64 || arm64) && !noasm

package kernel

// runAssembly runs instructions up to a halt, with subnormal results flushed to zero.
//
//go:noescape
func runAssembly(first *encoded)

// Pause tells the CPU that the caller is waiting in a loop.
func Pause()
