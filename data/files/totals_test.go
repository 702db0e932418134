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
			"labelled":      body + "Iš viso" + sums,
			"first":         "合計" + sums + body,
			"means":         body + "Moyenne" + means,
			"both":          body + "\nSumme" + sums + "Mittel" + means,
			"at both ends":  sums + body + sums,
			"above a note":  body + sums + ",,\nSource: tills,,\n",
			"one column":    body + fmt.Sprintf("Kopā,,%.2f\n", amount),
			"label in data": body + fmt.Sprintf(",Total,%.2f\n", amount),
			"rounded":       body + fmt.Sprintf("Kopā,%d,%.0f\n", units, amount),
			"with a ratio":  body + fmt.Sprintf("All,%d,17.25\n", units),
			"a currency":    body + fmt.Sprintf("Kopā,%d,$%.2f\n", units, amount),
		} {
			options, notes := noting(Options{})
			got := describe(salesHeader+content, options)
			assert.True(t, got == describe(salesHeader+body, Options{}), "%s, %d rows", name, rows)
			assert.Contains(t, strings.Join(*notes, "\n"), "totals", "%s, %d rows", name, rows)
		}
	}
	body, units, amount := sales(20)
	assert.Equal(t, salesHeader+body, spelled(fmt.Sprintf("Kopā,%d,%.2f\n", units, amount)+salesHeader+body, Options{}), "above the header")
	assert.Equal(t, "a,b\n900,800\n700,950\n650,520\n", spelled("a;b\n900;800\n700;950\n650;520\n2.250;2.270\n", Options{}), "points group the totals alone")
}

func TestRealRowsAreNotTakenForTotals(t *testing.T) {
	body, units, _ := sales(60)
	tables := []string{
		"a,b\n1,2\n3,4\n4,6\n",
		"n,doubled\n1,1\n2,1\n3,2\n4,4\n5,8\n6,16\n7,32\n8,64\n9,128\n10,256\n11,512\n",
		"film,minutes,gross\nUp,96,735\nHeat,170,187\nJaws,124,476\nTotal Recall,113,261\n",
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

func TestARowLabelledTotalIsSkippedThoughItDoesNotAddUp(t *testing.T) {
	long, _, _ := sales(5000)
	for name, c := range map[string]struct{ header, body, total string }{
		"filtered":      {salesHeader, "Lyon,12,40.5\nWuhan,7,18.25\nLyon,9,33\n", "Total,950,7012.5\n"},
		"suppressed":    {salesHeader, "Lyon,12,40.5\nWuhan,,18.25\nLyon,9,\n", "TOTAL:,25,\n"},
		"small numbers": {"pet,n\n", "cat,1\ndog,2\nhen,1\n", "合计,4\n"},
		"units":         {"pet,weight\n", "cat,4 kg\ndog,21 kg\nhen,900 g\n", "Grand Total,25.9 kg\n"},
		"among years":   {"year,n\n", "2021,5\n2022,3\n2023,8\n", "Total,4\n"},
		"second text":   {"year,pet,n\n", "2021,cat,5\n2021,dog,3\n2021,hen,8\n", "2021,Insgesamt,4\n"},
		"a phrase":      {salesHeader, "Lyon,12,40.5\nWuhan,7,18.25\nLyon,9,33\n", "Total for all shops,950,7012.5\n"},
		"weighted mean": {"land,age\n", "Peru,31\nChad,16\nItaly,48\n", "Average,33\n"},
		"large":         {salesHeader, long, "Total (filtered),12,40.5\n"},
	} {
		for _, content := range []string{c.body + c.total, c.total + c.body, c.total + c.body + c.total} {
			options, notes := noting(Options{})
			assert.True(t, describe(c.header+content, options) == describe(c.header+c.body, Options{}), name)
			assert.Contains(t, strings.Join(*notes, "\n"), "set the KeepTotals option", name)
			assert.True(t, spelled(c.header+content, Options{KeepTotals: true}) == c.header+content, name)
		}
	}
	assert.Equal(t, "state,n\nOhio,12\nTexas,30\nUtah,3\nVermont,1\nVirginia,9\nWyoming,1\n",
		spelled("state,n\nOhio,12\nTexas,30\nTotal,335\nUtah,3\nVermont,1\nVirginia,9\nWyoming,1\n", Options{}), "sorted into the middle")
}

func TestACategoryCalledTotalStays(t *testing.T) {
	for content, options := range map[string]Options{
		"brand,price\nTotal,171\nShell,169\nTotal,175\nEsso,168\nTotal,172\n":                      {},
		"loss,claim\nPartial,210\nPartial,95\nTotal,9400\nPartial,30\nPartial,410\nTotal,12000\n":  {},
		"firm,staff\nBP,87\nEni,33\nTotal,102\nEsso,61\nOMV,20\nRepsol,25\nShell,103\nValero,10\n": {},
		"firm,staff\nBP,87\nEni,33\nShell,103\nTotal,102\n":                                        {Text: []string{"1"}},
	} {
		options, notes := noting(options)
		assert.Equal(t, content, spelled(content, options))
		assert.Contains(t, strings.Join(*notes, "\n"), `took "Total" in column`)
	}
}

func TestTotalsWithUnitsNeedNoLabel(t *testing.T) {
	const table = "pet,weight,food\ncat,4.25 kg,61 g\ndog,21.5 kg,340 g\nhen,2.1 kg,118 g\nram,19.3 kg,290 g\nfox,6.4 kg,205 g\n"
	assert.Equal(t, table, spelled(table+",53.55 kg,1014 g\n", Options{}))
}

// report lays out runs of sales. subtotal is given a run's number, its rows and its sums.
func report(runs, longest int, subtotal func(run int, rows string, units int, amount float64) string) (withSubtotals, clean string) {
	random := rand.New(rand.NewPCG(5, 6))
	var all, plain strings.Builder
	for run := range runs {
		rows, units, cents := "", 0, 0
		for range 1 + run%2 + random.IntN(longest) {
			u, c := 1+random.IntN(90), random.IntN(50_000)-5_000
			rows += fmt.Sprintf("shop%d,%d,%.2f\n", run, u, float64(c)/100)
			units, cents = units+u, cents+c
		}
		all.WriteString(subtotal(run, rows, units, float64(cents)/100))
		plain.WriteString(rows)
	}
	return salesHeader + all.String(), salesHeader + plain.String()
}

func TestSubtotalsAreSkipped(t *testing.T) {
	var allUnits int
	var allAmount float64
	for name, format := range map[string]string{
		"unlabelled":         "%[2]s,%[3]d,%.2[4]f\n",
		"as any row":         "%[2]sshop%[1]d,%[3]d,%.2[4]f\n",
		"called Total":       "%[2]sTotal,%[3]d,%.2[4]f\n",
		"one column":         "%[2]sΣ,,%.2[4]f\n",
		"above their runs":   "All of %[1]d,%[3]d,%.2[4]f\n%[2]s",
		"that do not add up": "%[2]sshop%[1]d total,1%[3]d,\n",
		"called Subtotal":    "%[2]sSubtotal,1%[3]d,\n",
	} {
		for _, size := range [][2]int{{6, 8}, {60, 4}, {14, 900}} {
			allUnits, allAmount = 0, 0
			content, want := report(size[0], size[1], func(run int, rows string, units int, amount float64) string {
				allUnits, allAmount = allUnits+units, allAmount+amount
				return fmt.Sprintf(format, run, rows, units, amount)
			})
			for _, grand := range []string{"", fmt.Sprintf("Everything,%d,%.2f\n", allUnits, allAmount)} {
				options, notes := noting(Options{})
				assert.True(t, spelled(content+grand, options) == want, "%s, %v, %q", name, size, grand)
				assert.Contains(t, strings.Join(*notes, "\n"), "as totals", "%s, %v", name, size)
			}
		}
	}
}

func TestSubtotalsOfSubtotalsAreSkipped(t *testing.T) {
	var regionUnits int
	var regionAmount float64
	content, want := report(12, 5, func(run int, rows string, units int, amount float64) string {
		rows += fmt.Sprintf(",%d,%.2f\n", units, amount)
		regionUnits, regionAmount = regionUnits+units, regionAmount+amount
		if run%3 == 2 {
			rows += fmt.Sprintf(",%d,%.2f\n", regionUnits, regionAmount)
			regionUnits, regionAmount = 0, 0
		}
		return rows
	})
	assert.Equal(t, want, spelled(content, Options{}))
	outline, err := Outline(t.Context(), saved(t, content), Options{}, "")
	require.NoError(t, err)
	whole, err := outline.Fetch(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, want, asCSV(whole))
}

func TestPaymentsOfABalanceAreNoSubtotals(t *testing.T) {
	content, _ := report(20, 5, func(run int, rows string, _ int, amount float64) string {
		return rows + fmt.Sprintf("payment,%d,%.2f\n", 1+run%7, amount)
	})
	assert.Equal(t, content, spelled(content, Options{}))
}

func TestEveryRowAnswersTotalsToo(t *testing.T) {
	body, units, amount := sales(20)
	content := salesHeader + fmt.Sprintf("Kopā,%d,%.2f\n", units, amount) + body
	options, notes := noting(Options{EveryRow: true})
	assert.Equal(t, content, asCSV(blocksOf(t, content+salesHeader+"Source: tills\n", options, blockCells)[0]))
	assert.Contains(t, *notes, "kept what looks like totals or means of other rows: row 1")
}

func TestAnOutlineLeavesOutTheSameTotals(t *testing.T) {
	body, units, amount := sales(1500)
	outline, err := Outline(t.Context(), saved(t, salesHeader+fmt.Sprintf("Kopā,%d,%.2f\n", units, amount)+body), Options{}, "")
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
