package data

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPackedIntegersReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Uint64(), 1, chunkRows).Draw(t, "values")
		start := rapid.IntRange(0, len(values)-1).Draw(t, "start")
		p, got := pack(values), make([]uint64, len(values)-start)
		p.unpack(got, start)
		require.Equal(t, values[start:], got)
		require.Equal(t, values[start], p.get(start))
	})
}

func TestLongFractionsAreReadAsWritten(t *testing.T) {
	for cell, want := range map[string]string{
		"1000000.00000123":            "1000000.00000123",
		"1000000.0000012345":          "1000000.0000012345",
		"-0.00098765432109876543":     "-0.00098765432109876543",
		"0.30000000000000004":         "0.30000000000000004",
		"1.234567890123456789e-05":    "1.234567890123456789e-05",
		"3.14159265358979323846264":   "3.141592653589793",
		"9007199254740993":            "9007199254740993",
		"123456789012345678901234567": "123456789012345678901234567",
	} {
		value, err := strconv.ParseFloat(want, 64)
		require.NoError(t, err)
		// The second column is held in a dictionary from its first cell on.
		for _, column := range []*Column{parsed("c", "1", cell), parsed("c", "$1", cell)} {
			values, err := column.Floats()
			require.NoError(t, err)
			assert.Equal(t, value, values[1], cell)
			assert.Equal(t, want, column.Text(1))
		}
	}
}

func TestAnyRangeOfRowsReadsAlike(t *testing.T) {
	const rows = 3*chunkRows + 5
	for _, form := range []string{"%d.50", "$%d.5"} {
		cells, want := make([]string, rows), make([]float64, rows)
		for row := range cells {
			cells[row], want[row] = fmt.Sprintf(form, row*row), float64(row*row)+0.5
		}
		cells[rows-1] = "1e39"
		column := parsed("c", cells...)
		var readers sync.WaitGroup
		for _, start := range []int{0, 7, chunkRows - 1, 2 * chunkRows} {
			readers.Go(func() {
				got := make([]float64, chunkRows+2)
				assert.NoError(t, column.floatsInto(got, start, '.'))
				assert.Equal(t, want[start:][:len(got)], got)
			})
		}
		readers.Wait()
		assert.ErrorContains(t, column.floatsInto(make([]float64, 2), rows-2, '.'), fmt.Sprintf(`row %d, column "c": "1e39" is infinite or too large`, rows))
	}
}

func TestNumbersTakeLittleMemory(t *testing.T) {
	const rows = 200_000
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for format, bytesPerCell := range map[string]float64{"%.4f": 3, "%.6e": 6, "%v": 9.5} {
		random, before := rand.New(rand.NewPCG(1, 2)), heap()
		p := Parser{Name: "c"}
		for range rows {
			p.Add(fmt.Sprintf(format, random.NormFloat64()))
		}
		column := p.Column().subset(allRows(rows), nil)
		assert.Less(t, (heap()-before)/rows, bytesPerCell, format)
		runtime.KeepAlive(column)
	}
}

func checkAgreesWithStrconv(t require.TestingT, cell string) {
	number, keepSpelling, ok := scanPlain(cell, '.')
	want, err := strconv.ParseFloat(cell, 64)
	isDecimal := strings.Trim(cell, "+-.0123456789eE") == "" && (err == nil || math.IsInf(want, 0))
	require.Equal(t, isDecimal, ok)
	if ok {
		require.Equal(t, math.Float64bits(want), math.Float64bits(number.value()))
		require.True(t, keepSpelling || len(cell) > exactDigits || number.text('.') == cell, number.text('.'))
	}
}

func TestLongQuotientsAreRoundedAsStrconvRoundsThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits, decimals := rapid.Uint64Range(1<<53, 1e19-1).Draw(t, "digits"), rapid.IntRange(1, 27).Draw(t, "decimals")
		checkAgreesWithStrconv(t, fmt.Sprintf("%de-%02d", digits, decimals))
	})
}

func TestPlainNumbersAgreeWithStrconv(t *testing.T) {
	cell := rapid.StringMatching(`[-+]?0{0,3}[0-9]{0,22}\.?0{0,20}[0-9]{0,22}0{0,9}([eE][-+]?[0-9]{0,3})?`)
	rapid.Check(t, func(t *rapid.T) { checkAgreesWithStrconv(t, cell.Draw(t, "cell")) })
}

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"007", "-1.50", "+.5", "1.5E-07", "0.12345678901234567", "1e999", "123456789012345678901.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cell string) { checkAgreesWithStrconv(t, cell) })
}
