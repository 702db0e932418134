package bench

import (
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var pythonPackages = []string{
	"python=3.12", "jax", "jaxlib=*=cpu*", "pytorch-cpu", "scikit-learn", "pandas", "onnx", "onnxruntime=*=*cpu*",
	"onnxscript", "safetensors", // for the snippets of the manual
}

// Python returns the command that runs a script beside the Python peers, which it installs if need be.
func Python(ctx context.Context, script string, arguments ...string) (*exec.Cmd, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(cache, "xigua", "peers")
	if err := install(ctx, prefix); err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, filepath.Join(prefix, "bin", "python"), append([]string{"-I", "-c", script}, arguments...)...)
	// These two would hold OpenBLAS to the kernels of another CPU.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OPENBLAS_CORETYPE=") || strings.HasPrefix(variable, "OPENBLAS_L2_SIZE=")
	})
	return command, nil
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
		return fmt.Errorf("the Python peers are installed with micromamba: put it on the PATH: %w", err)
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
