//go:build !linux

package kernel

func useHugePages[T Float]([]T) {}
