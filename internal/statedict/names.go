package statedict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/tensorfile"
)

// named holds a file's tensors by their new names. Those that share a name are tied, and lie in the file's order.
type named map[string][]tensorfile.Entry

func nameTensors(entries []tensorfile.Entry, rename func(string) string) named {
	tensors := named{}
	for _, e := range entries {
		if strings.HasSuffix(e.Name, "num_batches_tracked") { // a counter of batch normalisation that we do not need
			continue
		}
		if name := rename(e.Name); name != "" {
			tensors[name] = append(tensors[name], e)
		}
	}
	return tensors
}

func inFileOrder(a, b tensorfile.Entry) int { return cmp.Compare(a.DataOffsets[0], b.DataOffsets[0]) }

func (n named) has(name string) bool { return len(n[name]) > 0 }

func (n named) namesInFile() (names []string) {
	for _, entries := range n {
		for _, e := range entries {
			names = append(names, e.Name)
		}
	}
	slices.Sort(names)
	return names
}

// String lists the first few names.
func (n named) String() string {
	const shown = 20
	names := slices.Sorted(maps.Keys(n))
	if len(names) > shown {
		return fmt.Sprintf("%.80q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("%.80q", names)
}
