package files

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func flipped(content string, bit int) string {
	damaged := []byte(content)
	damaged[bit/8] ^= 1 << (bit % 8)
	return string(damaged)
}

// rezipped changes the parts of a workbook, and gives them true checksums.
func rezipped(t *testing.T, content string, change func(name, part string) string) string {
	archive, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	require.NoError(t, err)
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, file := range archive.File {
		from, err := file.Open()
		require.NoError(t, err)
		part, err := io.ReadAll(from)
		require.NoError(t, err)
		to, err := writer.Create(file.Name)
		require.NoError(t, err)
		_, err = io.WriteString(to, change(file.Name, string(part)))
		require.NoError(t, err)
	}
	require.NoError(t, writer.Close())
	return out.String()
}

func workbookOf(t *testing.T, fill func(book *excelize.File)) string {
	book := excelize.NewFile()
	fill(book)
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	return content.String()
}

func setRows(t *testing.T, book *excelize.File, sheet string, rows ...[]any) {
	for i, row := range rows {
		cell, _ := excelize.CoordinatesToCellName(1, i+1)
		require.NoError(t, book.SetSheetRow(sheet, cell, &row))
	}
}

func TestDamagedWorkbooksAreRefused(t *testing.T) {
	content := workbookOf(t, func(book *excelize.File) {
		setRows(t, book, "Sheet1", []any{"firm", "n"}, []any{"IBM", 1}, []any{"AT&T", 25})
	})
	require.Equal(t, "firm,n\nIBM,1\nAT&T,25\n", spelled(content, Options{}))
	for name, change := range map[string]func(name, part string) string{
		"a bare ampersand":   func(_, part string) string { return strings.ReplaceAll(part, "&amp;", "&") },
		"an unfinished cell": func(_, part string) string { return strings.Split(part, "<v>25")[0] },
		"a lost text":        func(_, part string) string { return strings.ReplaceAll(part, "<si><t>IBM</t></si>", "") },
		"an empty sheet": func(name, part string) string {
			if strings.HasSuffix(name, "sheet1.xml") {
				return ""
			}
			return part
		},
	} {
		assert.Contains(t, spelled(rezipped(t, content, change), Options{}), "workbook is damaged", name)
	}
}

func TestAFlippedBitNeverChangesACheckedFile(t *testing.T) {
	const rows = `[{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]`
	for _, content := range []string{fixture(t, "melons.xlsx"), zipped(clean), zipped(rows), zipped(weather), zipped(examples), zipped(fixture(t, "matrix.npy"))} {
		want := spelled(content, Options{})
		for bit := 8 * 4; bit < 8*len(content); bit += 1 + len(content)/50 { // the first bytes name the format
			if table, err := read(flipped(content, bit), Options{}); err == nil {
				require.Equal(t, want, asCSV(table), "bit %d", bit)
			}
			_, err := read(content[:bit/8], Options{})
			require.Error(t, err, "cut to %d bytes", bit/8)
		}
	}
}

func TestTimeFormatsLoseNothing(t *testing.T) {
	const hour, march1 = 1.0 / 24, 45352
	for _, c := range []struct {
		format string
		value  float64
		want   string
	}{
		{"[mm]:ss", 1.5 * hour, "0 days 01:30:00"},
		{"[h]:mm", 27.25 * hour, "1 days 03:15:00"},
		{"[ss]", -hour, "-1 days +23:00:00"},
		{"mm:ss.0", hour + 0.25/secondsPerDay, "01:00:00.25"},
		{"h:mm AM/PM", 13.5*hour + 7.0/secondsPerDay, "13:30:07"},
		{"h:mm", 27.25 * hour, "27:15:00"},
		{"h:mm", march1 + 13.5*hour, "2024-03-01 13:30:00"},
		{"yyyy-mm-dd", march1 + 0.5 + 0.25/secondsPerDay, "2024-03-01 12:00:00.25"},
		{`m"月"`, march1, "2024-03-01"},
		{"aaaa", march1, "2024-03-01"},
		{"[Magenta]0.00%", 0.5, "0.5"},
		{"0.0 km", 2.25, "2.25"},
	} {
		content := workbookOf(t, func(book *excelize.File) {
			setRows(t, book, "Sheet1", []any{"at"}, []any{c.value})
			style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			require.NoError(t, err)
			require.NoError(t, book.SetCellStyle("Sheet1", "A2", "A2", style))
		})
		assert.Equal(t, "at\n"+c.want+"\n", spelled(content, Options{Text: []string{"at"}, Header: HeaderYes}), c.format)
	}
}

func TestFormulasWithoutResultsAreCalculated(t *testing.T) {
	withFormula := func(formula string) string {
		return workbookOf(t, func(book *excelize.File) {
			setRows(t, book, "Sheet1", []any{"a", "b", "c"}, []any{3, nil})
			require.NoError(t, book.SetCellFormula("Sheet1", "C2", formula))
		})
	}
	assert.Equal(t, "a,b,c\n3,,0.375\n", spelled(withFormula("A2/8"), Options{}))
	assert.Equal(t, "a,b,c\n3,,\n", spelled(withFormula("A2/0"), Options{}))
	assert.Contains(t, spelled(withFormula("RIPENESS(A2)"), Options{}), "the formula in C2 has no saved result")
}

func TestACoverPageIsPassedOver(t *testing.T) {
	content := workbookOf(t, func(book *excelize.File) {
		setRows(t, book, "Sheet1", []any{"Harvest"}, []any{"Exported in March"})
		_, err := book.NewSheet("Data")
		require.NoError(t, err)
		setRows(t, book, "Data", []any{"a", "b"}, []any{1, 2})
	})
	assert.Equal(t, "a,b\n1,2\n", spelled(content, Options{}))
}
