//go:build !(amd64 || arm64) || noasm

package kernel

func assemblyTiers() []Tier { return nil }

// runAssembly is never reached, since no tier has handlers.
func runAssembly(*encoded) {}

// Pause tells the CPU that the caller is waiting in a loop.
func Pause() {}
