package files

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func checkSplitterAgreesWithCSV(t require.TestingT, text string, d dialect) {
	oracle := csv.NewReader(strings.NewReader(text))
	oracle.Comma, oracle.LazyQuotes, oracle.FieldsPerRecord, oracle.TrimLeadingSpace = d.separator, d.bareQuotes, -1, d.separator != '\t'
	s := newSplitter(strings.NewReader(text), d)
	for {
		want, wantErr := oracle.Read()
		got, err := s.next(new([]byte))
		if wantErr != nil || d.bareQuotes && slices.ContainsFunc(want, func(cell string) bool { return strings.Contains(cell, "\n") }) {
			require.Error(t, err)
			require.True(t, wantErr == nil || explain(wantErr).Error() == explain(err).Error() || d.bareQuotes, "%v, %v", wantErr, err)
			return
		}
		require.NoError(t, err)
		line, _ := oracle.FieldPos(0)
		require.Equal(t, record{line, want}, got)
	}
}

func TestSplitterAgreesWithCSV(t *testing.T) {
	part := rapid.SampledFrom([]string{"a", "1", "瓜", ",", ",", "\t", " ", "\u00a0", "\n", "\r\n", "\r", `"`, `""`, `,"a,b",`, "\n\"a\"\"b\"\n"})
	rapid.Check(t, func(t *rapid.T) {
		d := dialect{rapid.SampledFrom([]rune(",,\t瓜")).Draw(t, "separator"), rapid.Bool().Draw(t, "bareQuotes")}
		checkSplitterAgreesWithCSV(t, strings.Join(rapid.SliceOf(part).Draw(t, "parts"), ""), d)
	})
}

func FuzzSplitter(f *testing.F) {
	f.Add("a, \"b\"\"c\",\r\n\n\"d\ne\",5\"\n", true)
	f.Fuzz(func(t *testing.T, text string, bareQuotes bool) {
		if utf8.ValidString(text) && len(text) < maxColumns {
			checkSplitterAgreesWithCSV(t, text, dialect{',', bareQuotes})
		}
	})
}

func TestSpacesSeparateOnlyTables(t *testing.T) {
	for content, want := range map[string]string{
		"1 2 3\n4 5 6\n":                           `x1[1 4] x2[2 5] x3[3 6]`,
		"  a     b\n  1.5  -2 \r\n 10     3\n":     `a[1.5 10] b[-2 3]`,
		"A title\n\nu v w\n1 2 p\n3 4 q\n":         `u[1 3] v[2 4] w["p" "q"]`,
		"# a b\n1 2\n3 4\n":                        `a[1 3] b[2 4]`,
		"1\t\t2\t3\n4\t5\t6\n":                     `x1[1 4] x2[2 5] x3[3 6]`,
		"18.0   8\t\"a b\"\n15.5   6\t\"c d e\"\n": `x1[18 15.5] x2[8 6] x3["a b" "c d e"]`,
		"1,5 2,5\n3,5 4,5\n":                       `x1[1.5 3.5] x2[2.5 4.5]`,
		"100 200\n300 40\n":                        `x1[100 300] x2[200 40]`,
		"day size\n2024-01-05 1\n":                 `day[19727] size[1]`,
		"hue    size\ngreen  big\nred    small\n":  `hue["green" "red"] size["big" "small"]`,

		"1 234\n12 345\n":                     `x1[1234 12345]`,
		"unit price\n1 234\n56\n":             `unit price[1234 56]`,
		"full name\nAda Byron\nAlan Turing\n": `full name["Ada Byron" "Alan Turing"]`,
		"room\nRoom 12\nRoom 14\n":            `room["Room 12" "Room 14"]`,
		"class 1\nclass 2\nclass 1\n":         `x1["class 1" "class 2" "class 1"]`,
		"5 Jan 2024\n6 Jan 2024\n":            `x1[19727 19728]`,
		"1 234\t5 678\n2 000\t3 000\n":        `x1[1234 2000] x2[5678 3000]`,
		"1, 2, 3\n4, 5, 6\n":                  `x1[1 4] x2[2 5] x3[3 6]`,
		"first a\tlast b\nRoom 1\t2 000\n":    `first a["Room 1"] last b[2000]`,
	} {
		assert.Equal(t, want, describe(content, Options{}), content)
	}
}
