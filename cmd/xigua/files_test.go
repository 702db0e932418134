package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

type harvestRow struct {
	A int `parquet:"a"`
	B int `parquet:"b"`
	Y int `parquet:"y"`
}

func harvest() (rows []harvestRow) {
	for i := range 40 {
		a, b := 1+i*37%89, 1+i*11%47
		rows = append(rows, harvestRow{a, b, 3*a + b})
	}
	return rows
}

// harvestLines formats a, b, y and the row's number.
func harvestLines(format string) string {
	var text strings.Builder
	for i, r := range harvest() {
		fmt.Fprintf(&text, format+"\n", r.A, r.B, r.Y, i+1)
	}
	return text.String()
}

func harvestCSV() string { return "a,b,y\n" + harvestLines("%[1]d,%[2]d,%[3]d") }

// trainAndPredict trains a small network on one file, and returns its notes and its answers for another.
func trainAndPredict(t *testing.T, trainOn, predictOn string) (notes, answers string) {
	t.Helper()
	model := filepath.Join(t.TempDir(), "model.safetensors")
	notes = succeed(t, "train "+trainOn+" --hidden 4 --epochs 2 -o "+model, "").stderr
	return notes, succeed(t, "predict "+model+" "+predictOn, "").stdout
}

func TestEveryLayoutTrainsAsTheCleanFileDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	var a, b, y int
	for _, r := range harvest() {
		a, b, y = a+r.A, b+r.B, y+r.Y
	}
	rows := strings.SplitAfter(harvestCSV(), "\n")
	header, body := rows[0], strings.Join(rows[1:], "")
	objects := harvestLines(`{"a": %[1]d, "b": %[2]d, "y": %[3]d}`)
	write(t, "clean.csv", harvestCSV())
	_, want := trainAndPredict(t, "clean.csv", "clean.csv")
	for name, c := range map[string]struct{ content, note string }{
		"totals-last":     {harvestCSV() + fmt.Sprintf("%d,%d,%d\n", a, b, y), "skipped row 41"},
		"totals-first":    {header + fmt.Sprintf("Gesamt,%d,%d\n", b, y) + body, "skipped row 1,"},
		"footer":          {harvestCSV() + "Source: the orchard\n", "under the table"},
		"repeated-header": {strings.Join(rows[:20], "") + header + strings.Join(rows[20:], ""), "repeats of the header"},
		"r":               {`"a" "b" "y"` + "\n" + harvestLines(`"%[4]d" %[1]d %[2]d %[3]d`), "row name"},
		"json-lines":      {objects, ""},
		"json-array":      {"[" + strings.ReplaceAll(objects, "}\n{", "},\n{") + "]", ""},
		"arff":            {"@relation r\n@attribute a real\n@attribute b real\n@attribute y real\n@data\n" + body, ""},
	} {
		write(t, name, c.content)
		predictOn := name
		if strings.HasPrefix(name, "totals") { // predict would answer that row too
			predictOn = "clean.csv"
		}
		notes, got := trainAndPredict(t, name, predictOn)
		assert.Equal(t, want, got, name)
		assert.Contains(t, notes, c.note, name)
	}

	require.NoError(t, os.Mkdir("parts", 0o700))
	require.NoError(t, parquet.WriteFile("parts/part-0.parquet", harvest()[:25]))
	require.NoError(t, parquet.WriteFile("parts/part-1.parquet", harvest()[25:]))
	write(t, "parts/_SUCCESS", "")
	_, got := trainAndPredict(t, "parts", "parts/")
	assert.Equal(t, want, got)

	write(t, "examples", harvestLines("%[3]d 1:%[1]d 2:%[2]d"))
	notes, got := trainAndPredict(t, "examples", "examples")
	assert.Contains(t, notes, `learning "label"`)
	assert.Equal(t, strings.Split(want, "\n")[1:], strings.Split(got, "\n")[1:])
}

func TestARowLabelledTotalIsKeptOnlyOnRequest(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "filtered.csv", "farm,a,y\n"+harvestLines("farm%[2]d,%[1]d,%[3]d")+"Total,70,210\n")
	notes, _ := trainAndPredict(t, "filtered.csv", "filtered.csv")
	assert.Contains(t, notes, "skipped row 41, as totals or means of other rows: set --keep-totals to keep such rows")
	assert.Contains(t, notes, "from 40 rows")
	for _, flag := range []string{"--keep-totals", "--text farm"} {
		notes, _ = trainAndPredict(t, "filtered.csv "+flag, "filtered.csv")
		assert.Contains(t, notes, "from 41 rows", flag)
	}
}

// The table was sorted by its target and then shuffled, so its row labels give the target away.
func TestShuffledRowLabelsAreLeftOut(t *testing.T) {
	t.Chdir(t.TempDir())
	rows := ""
	for _, label := range rand.New(rand.NewPCG(1, 2)).Perm(300) {
		rows += fmt.Sprintf("%d,%d,%.1f\n", label, label*37%11, 0.5*float64(label)+float64(label*37%11))
	}
	write(t, "unnamed.csv", ",a,y\n"+rows)
	write(t, "named.csv", "x1,a,y\n"+rows)
	write(t, "later.csv", "x1,a\n0,3\n299,3\n")

	notes, answers := trainAndPredict(t, "unnamed.csv", "later.csv")
	assert.Contains(t, notes, `column "x1": left out`)
	lines := strings.Fields(answers)
	assert.Equal(t, lines[1], lines[2])

	_, answers = trainAndPredict(t, "named.csv", "later.csv")
	lines = strings.Fields(answers)
	assert.NotEqual(t, lines[1], lines[2], "with a name, the same numbers are an input")
}

func TestPartitionsAreNotTheDefaultTarget(t *testing.T) {
	t.Chdir(t.TempDir())
	for i, farm := range []string{"east", "west"} {
		require.NoError(t, os.MkdirAll("parts/farm="+farm, 0o700))
		require.NoError(t, parquet.WriteFile("parts/farm="+farm+"/0.parquet", harvest()[20*i:][:20]))
	}
	notes, answers := trainAndPredict(t, "parts", "parts --keep farm")
	assert.Contains(t, notes, `learning "y" from 40 rows`)
	assert.Equal(t, 20, strings.Count(answers, ",west\n"))
}

func TestParquetCellsReachTheCommandWhole(t *testing.T) {
	const testdata = "../../data/files/testdata/"
	notes, fromParquet := trainAndPredict(t, testdata+"times.parquet", testdata+"times.parquet --keep crate,paris")
	_, fromFastparquet := trainAndPredict(t, testdata+"times.parquet", testdata+"times-fastparquet.parquet --keep crate,paris")
	assert.Contains(t, notes, `learning "ripe"`, "and not pandas' index")
	assert.Equal(t, fromFastparquet, fromParquet)

	// A model of one text column lets --keep show any file's cells.
	for name, c := range map[string]struct{ input, keep, want string }{
		"deltas.parquet":   {"unsigned", "signed", ",506952113\n"},
		"times.parquet":    {"crate", "ns,us,paris", ",1 days 03:05:00,1 days 03:05:00,2024-07-01 00:00:00+02:00\n"},
		"interval.parquet": {"wait", "wait", ",32 days 00:00:00\n"},
	} {
		path := filepath.Join(t.TempDir(), "train.csv")
		write(t, path, c.input+",y\n"+strings.Repeat("p,0\nq,1\n", 5))
		_, answers := trainAndPredict(t, path, testdata+name+" --keep "+c.keep+" --text "+c.input)
		assert.Contains(t, answers, c.want, name)
	}
}

func harvestWorkbook(t *testing.T, formatOfB string) *bytes.Buffer {
	book := excelize.NewFile()
	require.NoError(t, book.SetSheetRow("Sheet1", "A1", &[]string{"a", "b", "y"}))
	for i, r := range harvest() {
		require.NoError(t, book.SetSheetRow("Sheet1", fmt.Sprint("A", i+2), &[]any{r.A, float64(r.B) / 24, r.Y}))
	}
	style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &formatOfB})
	require.NoError(t, err)
	require.NoError(t, book.SetCellStyle("Sheet1", "B2", "B41", style))
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content
}

func TestWorkbooksAreReadWholeOrRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	content := harvestWorkbook(t, "[mm]:ss").Bytes()
	write(t, "whole.xlsx", string(content))
	_, answers := trainAndPredict(t, "whole.xlsx", "whole.xlsx --keep b")
	assert.Contains(t, answers, ",1 days 10:00:00\n")

	content[bytes.Index(content, []byte("worksheets/sheet1.xml"))+400] ^= 1
	write(t, "damaged.xlsx", string(content))
	r := xigua(t, "train damaged.xlsx", "")
	assert.NotZero(t, r.status)
	assert.Contains(t, r.stderr, "workbook is damaged")
}

func TestALaterLibsvmFileMayHaveFewerOrMoreFeatures(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "examples", harvestLines("%[3]d 1:%[1]d 2:%[2]d"))
	succeed(t, "train examples --hidden 4 --epochs 2 -o model.safetensors", "")
	for _, command := range []string{"predict", "eval"} {
		want := succeed(t, command+" model.safetensors -", "9 1:3 2:0\n15 1:5 2:0\n").stdout
		for _, later := range []string{"9 1:3\n15 1:5\n", "9 1:3 8:1\n15 1:5\n"} {
			assert.Equal(t, want, succeed(t, command+" model.safetensors -", later).stdout)
		}
	}
}
