package xigua_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/xigua-nn/xigua/"

// mayImport lists, for each library package, the packages of ours that it may import.
var mayImport = map[string][]string{
	"internal/ir":         {},
	"internal/kernel":     {},
	"internal/tensorfile": {},
	"internal/modelfile":  {"internal/tensorfile"},
	"internal/onnxpb":     {},
	"internal/passes":     {"internal/ir"},
	"internal/backend":    {"internal/ir"},
	"internal/plancache":  {},
	"internal/compile":    {"internal/ir", "internal/passes", "internal/backend", "internal/kernel"},
	"internal/panics":     {},
	"internal/ranks":      {"internal/panics"},
	"internal/screen":     {},
	"data":                {"internal/screen", "internal/panics"},
	"data/files":          {"data", "internal/panics"},
	"derivation":          {},
	"internal/translate":  {"internal/ir", "internal/passes"},
	"internal/weights":    {"internal/ir", "internal/translate", "internal/compile"},
	"graph":               {"internal/backend", "internal/plancache", "internal/ir", "internal/translate", "internal/compile", "internal/weights"},
	"layers":              {"graph"},
	"optim":               {"graph", "internal/translate", "internal/search", "internal/lbfgs", "internal/weights"},
	"internal/search":     {"graph", "internal/ranks"},
	"internal/lbfgs":      {"graph", "internal/translate", "internal/search"},
	"internal/statedict":  {"internal/translate", "internal/tensorfile", "internal/weights"},
	"internal/graphfile":  {"graph", "internal/ir", "internal/translate", "internal/weights", "internal/modelfile"},
	"train":               {"internal/panics", "internal/plancache", "graph", "optim", "data", "internal/modelfile", "internal/graphfile", "internal/statedict", "internal/tensorfile", "internal/weights", "internal/ranks", "internal/search", "internal/lbfgs"},
	"models":              {"graph", "layers", "optim", "data", "train", "internal/modelfile", "internal/ranks"},
	"cluster":             {"graph", "internal/ranks", "cluster/internal/mpi"},
	"book":                {"derivation", "graph", "layers", "optim", "data", "train", "models"},
	"onnx":                {"internal/passes", "graph", "layers", "optim", "data", "train", "models", "internal/ir", "internal/translate", "internal/modelfile", "internal/onnxpb"},
}

func list(t *testing.T, arguments ...string) []string {
	output, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, arguments...)...).Output()
	require.NoError(t, err)
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func TestImportsPointOneWay(t *testing.T) {
	for _, line := range list(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		fields := strings.Fields(line)
		allowed, isLibrary := mayImport[strings.TrimPrefix(fields[0], module)]
		for _, imported := range fields[1:] {
			if name, ours := strings.CutPrefix(imported, module); ours && isLibrary {
				require.Contains(t, allowed, name, "imported by %s", fields[0])
			}
		}
	}
}

func TestServingLinksNoCommandLineOrPlotting(t *testing.T) {
	heavy := []string{"cobra", "mpb", "gonum.org/v1/plot", "excelize", "purego", module + "onnx", module + "internal/onnxpb", "runtime/cgo"}
	for _, dependency := range list(t, "-deps", "./models") {
		require.False(t, slices.ContainsFunc(heavy, func(name string) bool { return strings.Contains(dependency, name) }), dependency)
	}
}
