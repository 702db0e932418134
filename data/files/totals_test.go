package files

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sales returns rows of a shop, a whole number and an amount, and the sums of the last two.
func sales(rows int) (body string, units int, amount float64) {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range rows {
		u, cents := 1+random.IntN(90), random.IntN(50_000)-5_000
		fmt.Fprintf(&text, "%s,%d,%.2f\n", []string{"Lyon", "Wuhan", "San Juan"}[random.IntN(3)], u, float64(cents)/100)
		units, amount = units+u, amount+float64(cents)/100
	}
	return text.String(), units, amount
}

const salesHeader = "shop,units,amount\n"

func TestRowsOfTotalsAreSkipped(t *testing.T) {
	for _, rows := range []int{8, 60, 2500} {
		body, units, amount := sales(rows)
		sums := fmt.Sprintf(",%d,%.2f\n", units, amount)
		means := fmt.Sprintf(",%.3f,%.2f\n", float64(units)/float64(rows), amount/float64(rows))
		for name, content := range map[string]string{
			"unlabelled":    body + sums,
			"labelled":      body + "Итого" + sums,
			"first":         "合計" + sums + body,
			"means":         body + "Moyenne" + means,
			"both":          body + "\nSumme" + sums + "Mittel" + means,
			"at both ends":  sums + body + sums,
			"above a note":  body + sums + ",,\nSource: tills,,\n",
			"one column":    body + fmt.Sprintf("All,,%.2f\n", amount),
			"label in data": body + fmt.Sprintf(",Total,%.2f\n", amount),
			"rounded":       body + fmt.Sprintf("All,%d,%.0f\n", units, amount),
			"with a ratio":  body + fmt.Sprintf("All,%d,17.25\n", units),
			"a currency":    body + fmt.Sprintf("All,%d,$%.2f\n", units, amount),
		} {
			options, notes := noting(Options{})
			got := describe(salesHeader+content, options)
			assert.True(t, got == describe(salesHeader+body, Options{}), "%s, %d rows", name, rows)
			assert.Contains(t, strings.Join(*notes, "\n"), "totals", "%s, %d rows", name, rows)
		}
	}
	body, units, amount := sales(20)
	assert.Equal(t, salesHeader+body, spelled(fmt.Sprintf("All,%d,%.2f\n", units, amount)+salesHeader+body, Options{}), "above the header")
	assert.Equal(t, "a,b\n900,800\n700,950\n650,520\n", spelled("a;b\n900;800\n700;950\n650;520\n2.250;2.270\n", Options{}), "points group the totals alone")
}

func TestRealRowsAreNotTakenForTotals(t *testing.T) {
	body, units, _ := sales(60)
	tables := []string{
		"a,b\n1,2\n3,4\n4,6\n",
		"n,doubled\n1,1\n2,1\n3,2\n4,4\n5,8\n6,16\n7,32\n8,64\n9,128\n10,256\n11,512\n",
		"film,minutes,gross\nUp,96,735\nHeat,170,187\nJaws,124,476\nTotal,113,261\n",
		salesHeader + body + fmt.Sprintf("Lyon,%d,12.50\n", units),
		"heat,time,yield\n" + strings.Repeat("150,10.5,310\n200,10.5,410\n150,30.5,350\n200,30.5,450\n", 3) + "175,20.5,380\n",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 600 {
		draw := []func() float64{
			func() float64 { return float64(random.IntN(10)) },
			func() float64 { return math.Round(math.Exp(2 * random.NormFloat64())) },
			func() float64 { return math.Round(100*random.NormFloat64()) / 10 },
			func() float64 { return float64(random.IntN(20) / 19 * random.IntN(500)) },
		}[i%4]
		content := "name,x,tripled,y\n"
		for row := range 3 + random.IntN(30) {
			x := draw()
			content += fmt.Sprintf("n%d,%g,%.6g,%g\n", row, x, 3*x, draw())
		}
		tables = append(tables, content)
	}
	for _, content := range tables {
		require.Equal(t, content, spelled(content, Options{}))
	}
}

func TestEveryRowAnswersTotalsToo(t *testing.T) {
	body, units, amount := sales(20)
	content := salesHeader + fmt.Sprintf("All,%d,%.2f\n", units, amount) + body
	options, notes := noting(Options{EveryRow: true})
	assert.Equal(t, content, asCSV(blocksOf(t, content+salesHeader+"Source: tills\n", options, blockCells)[0]))
	assert.Contains(t, *notes, "row 1 holds the totals or means of the other rows, and is answered like them")
}

func TestAnOutlineLeavesOutTheSameTotals(t *testing.T) {
	body, units, amount := sales(1500)
	outline, err := Outline(t.Context(), saved(t, salesHeader+fmt.Sprintf("All,%d,%.2f\n", units, amount)+body), Options{}, "")
	require.NoError(t, err)
	whole, err := outline.Fetch(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, salesHeader+body, asCSV(whole))
	first, err := outline.Fetch(t.Context(), []int{0})
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(salesHeader+body, asCSV(first)))
}

func TestNotesUnderTheTableAreSkipped(t *testing.T) {
	body, _, _ := sales(12)
	for _, table := range []string{salesHeader + body, "a,b,y\n1,2,3\n5,7,4\n9,1,6\n", "day,b,y\n2024-01-05,2,p\n2024-01-06,7,q\n2024-01-07,1,p\n"} {
		for _, footer := range []string{
			"Source: statistics office\n",
			"Source: statistics office,,",
			"\n,,\n资料来源：统计局\n1) provisional\n2024\n",
			"Figures are rounded, so they may, or may not, add up\n",
			"Note: rounded, provisional, unaudited\n",
			"Exported:,2024\n",
			"-----\n(12 rows)\n",
			"\x1a",
		} {
			for _, everyRow := range []bool{false, true} {
				options, notes := noting(Options{EveryRow: everyRow})
				assert.Equal(t, table, spelled(table+footer, options), footer)
				assert.Contains(t, strings.Join(*notes, "\n"), "under the table", footer)
			}
		}
	}
}

func TestFaultyRowsAreNotTakenForNotes(t *testing.T) {
	body, _, _ := sales(12)
	for _, last := range []string{"Lyon", "Wuh", "Marseille", "Paris,12", "Source: tills\nLyon,1,2"} {
		assert.Contains(t, spelled(salesHeader+body+last, Options{}), "line 14 should have 3 cells", last)
	}
	for _, last := range []string{"Lyon,,\n", ",,5\n", "Santa Cruz de Tenerife,,\n", "Note: odd,,\nLyon,1,2\n"} {
		assert.Equal(t, salesHeader+body+last, spelled(salesHeader+body+last, Options{EveryRow: true}))
	}
	assert.Contains(t, spelled("day,n\n2024-01-05,1\n2024-01-06,2\n2024-0", Options{}), "line 4 should have 2 cells")
}

func TestRepeatedHeadersAreSkipped(t *testing.T) {
	for _, table := range [][2]string{{"a,b\n", "1,2\n3,4\n"}, {"\"hue\",size\n", "red,big\ngreen,small\n"}} {
		header, body := table[0], table[1]
		options, notes := noting(Options{})
		assert.Equal(t, spelled(header+body+body+body, Options{}), spelled(header+body+header+body+"\ufeff"+header+body, options))
		assert.Equal(t, []string{"skipped repeats of the header: 2, the first on line 4"}, *notes)
	}
	assert.Equal(t, "a,b\n1,2\n3,4\n5,6\n", spelled("Page one\na,b\n1,2\n3,4\nPage two\na,b\n5,6\n", Options{}))
	assert.Equal(t, "0,1\n1,1\n0,1\n", spelled("0,1\n1,1\n0,1\n", Options{Header: HeaderYes}), "numbers may equal their header")
}
