package main

import (
	"context"
	"embed"
	"fmt"
	"os"

	"github.com/xigua-nn/xigua/bench"
)

//go:embed *.py
var scripts embed.FS

func startPython(ctx context.Context) (*bench.Process, error) {
	folder, err := os.MkdirTemp("", "xigua-peers")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) // the process has imported the scripts once it is ready
	if err := os.CopyFS(folder, scripts); err != nil {
		return nil, err
	}
	command, err := bench.Python(ctx, "import sys; sys.path.append(sys.argv[1]); import peers; peers.main()", folder)
	if err != nil {
		return nil, fmt.Errorf("%w; -peers can leave them out", err)
	}
	return bench.Start(command)
}
