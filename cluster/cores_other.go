//go:build !linux

package cluster

import "github.com/xigua-nn/xigua/cluster/internal/mpi"

func shareCores(*mpi.Comm) (string, error) { return "", mpi.ErrLeftOut }
