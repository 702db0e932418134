//go:build !linux || !(amd64 || arm64) || nompi

package mpi

func load([]string) (func(name string) uintptr, error) { return nil, ErrLeftOut }

func invoke(uintptr, ...uintptr) int32 { return 1 }
