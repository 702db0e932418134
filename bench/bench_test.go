package bench

import (
	"slices"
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
	for _, w := range slices.Concat(Workloads, DeepWorkloads, LargeWorkloads) {
		b.Run(w.Name, func(b *testing.B) {
			step, err := w.Stepper()
			repeat(b, step, err)
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	for _, p := range Predictions {
		b.Run(p.Name(), func(b *testing.B) {
			predict, err := p.Workload.Predictor(p.Rows)
			repeat(b, predict, err)
		})
	}
}

func BenchmarkFigure(b *testing.B) {
	for _, figure := range Figures {
		b.Run(figure.Name, func(b *testing.B) {
			for b.Loop() {
				value, err := figure.Measure()
				require.NoError(b, err)
				b.ReportMetric(value, figure.Unit)
			}
			b.ReportMetric(0, "ns/op") // hides the time that measuring took
		})
	}
}

// BenchmarkStockGorgonia times gorgonia's own machine and solvers, and then xigua by the same method.
func BenchmarkStockGorgonia(b *testing.B) {
	process, err := StartGo(b.Context(), "stock")
	require.NoError(b, err)
	defer process.Close()
	for _, w := range Workloads {
		b.Run(w.Name, func(b *testing.B) {
			stock, err := process.Time(w.Job("gorgonia"))
			require.NoError(b, err)
			ours, err := w.TimeStep()
			require.NoError(b, err)
			b.ReportMetric(stock*1e3, "ns/op")
			b.ReportMetric(stock/ours, "times-slower")
		})
	}
}
