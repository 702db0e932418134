package main

import (
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/bench"
)

//go:embed peers.py
var script string

var pythonPackages = []string{"python=3.12", "jax", "jaxlib=*=cpu*", "pytorch-cpu", "scikit-learn", "onnx", "onnxruntime=*=*cpu*"}

func startPython(ctx context.Context) (*bench.Process, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(cache, "xigua", "peers")
	if err := install(ctx, prefix); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "python"), "-I", "-c", script)
	// These two would hold OpenBLAS to the kernels of another CPU.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OPENBLAS_CORETYPE=") || strings.HasPrefix(variable, "OPENBLAS_L2_SIZE=")
	})
	return bench.Start(command)
}

// install makes the Python environment, unless it has every package already.
func install(ctx context.Context, prefix string) error {
	if !slices.ContainsFunc(pythonPackages, func(spec string) bool {
		name, _, _ := strings.Cut(spec, "=")
		records, _ := fs.Glob(os.DirFS(prefix), "conda-meta/"+name+"-[0-9]*.json") // the pattern is well formed
		return len(records) == 0
	}) {
		return nil
	}
	micromamba, err := exec.LookPath("micromamba")
	if err != nil {
		return fmt.Errorf("the Python peers are installed with micromamba: put it on the PATH, or leave them out with -peers: %w", err)
	}
	log.Println("installing the Python peers in", prefix)
	arguments := []string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"}
	command := exec.CommandContext(ctx, micromamba, append(arguments, pythonPackages...)...)
	command.Stdout, command.Stderr = os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("installing the Python peers: %w", err)
	}
	return nil
}
