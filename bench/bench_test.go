package bench

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func repeat(b *testing.B, do func() error, err error) {
	require.NoError(b, err)
	b.ReportAllocs()
	for b.Loop() {
		if err := do(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkTrainStep(b *testing.B) {
	for _, w := range Workloads {
		b.Run(w.Name, func(b *testing.B) {
			step, err := w.Stepper()
			repeat(b, step, err)
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	for _, p := range []struct{ workload, rows int }{{1, 1}, {2, 1}, {2, 1024}} {
		w := Workloads[p.workload]
		b.Run(fmt.Sprint(w.Name, "-", p.rows), func(b *testing.B) {
			predict, err := w.Predictor(p.rows)
			repeat(b, predict, err)
		})
	}
}

// BenchmarkStockGorgonia times gorgonia's own machine and solvers, and then xigua by the same method.
func BenchmarkStockGorgonia(b *testing.B) {
	for _, w := range Workloads {
		b.Run(w.Name, func(b *testing.B) {
			stock, err := w.TimeStock(b.Context())
			require.NoError(b, err)
			step, err := w.Stepper()
			require.NoError(b, err)
			ours, err := Time(step)
			require.NoError(b, err)
			b.ReportMetric(stock*1e3, "ns/op")
			b.ReportMetric(stock/ours, "times-slower")
		})
	}
}
