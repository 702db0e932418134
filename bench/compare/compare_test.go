package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableComparesWithTheFastestPeerThatRan(t *testing.T) {
	var out strings.Builder
	printResults(&out, "Title", []peer{{name: "A"}, {name: "B"}}, []result{
		{name: "small", peers: []float64{0.9, 0.6}, ours: 0.05, target: 3, share: 0.021},
		{name: "large", peers: []float64{skipped, 11000}, ours: 10000, target: 1.2, share: 0.8},
	})
	require.Equal(t, `
### Title

| Workload | A | B | xigua | Fastest peer / xigua | Target | Share of FMA peak |
|---|--:|--:|--:|--:|--:|--:|
| small | 0.900 | 0.600 | 0.0500 | **12.00×** | 3× | 2.1% |
| large | skipped | 11000 | 10000 | **1.10×** | 1.2× (missed) | 80.0% |

A peer is skipped where one step would take it many seconds.
`, out.String())
}

func TestRankPutsTheWorstFirst(t *testing.T) {
	results := []result{{name: "good", peers: []float64{8}, ours: 1}, {name: "bad", peers: []float64{10}, ours: 20}}
	mean, worst := rank(results)
	require.InDelta(t, 2, mean, 1e-12)
	require.InDelta(t, 0.5, worst, 1e-12)
	require.Equal(t, "bad", results[0].name)
}

func TestChartBarsAreInProportion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chart.svg")
	require.NoError(t, writeChart(path, "R&D <CPU>", []bar{{"a", "A", 4, 3}, {"b", "B", 2, 0}}))
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var svg struct {
		Bars []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"g>rect"`
	}
	require.NoError(t, xml.Unmarshal(text, &svg))
	require.Len(t, svg.Bars, 2)
	require.InDelta(t, 2, svg.Bars[0].Width/svg.Bars[1].Width, 0.01)
}

func TestFlagsChooseThePeersOfEachPart(t *testing.T) {
	o, err := parseFlags(strings.Fields("-only sweep,train -peers torch,jax,onnxruntime"))
	require.NoError(t, err)
	require.Equal(t, []string{"train", "sweep"}, o.parts)
	for part, count := range map[string]int{"train": 2, "sweep": 1, "predict": 1, "figures": 0} {
		require.Len(t, o.peersOf(part), count, part)
	}
	for arguments, cause := range map[string]string{
		"-only tran": `"tran"`, "-peers keras": `"keras"`, "-shapes 0": "at least 1", "-profile": "-shape", "mnist": "not a flag",
	} {
		_, err := parseFlags(strings.Fields(arguments))
		require.ErrorContains(t, err, cause)
	}
}
