package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/xigua-nn/xigua/bench"
)

//go:embed peers.py
var script string

func startPython(ctx context.Context) (*bench.Process, error) {
	command, err := bench.Python(ctx, script)
	if err != nil {
		return nil, fmt.Errorf("%w; -peers can leave them out", err)
	}
	return bench.Start(command)
}
