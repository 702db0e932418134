//go:build !noasm

package kernel

// Every arm64 CPU that Go runs on has NEON.
func assemblyTiers() []Tier { return []Tier{neon} }
