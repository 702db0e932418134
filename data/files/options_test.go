package files

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/xigua-nn/xigua/data"
)

func TestDatesAndOverrides(t *testing.T) {
	for _, c := range []struct {
		content string
		options Options
		want    string
	}{
		{"2024-01-05,a\n2024-01-06,b\n", Options{}, `x1[19727 19728] x2["a" "b"]`},
		{"place,1/22/20,1/23/20\np,1,2\n", Options{}, `place["p"] 1/22/20[1] 1/23/20[2]`},
		{"a,b\n01/02/2024,13/01/2024\n", Options{}, `a[19754] b[19735]`},
		{"a,b,c\n01/02/2024,13/01/2024,01/13/2024\n", Options{}, "set the Dates option"},
		{"a\n01/02/2024\n", Options{Dates: data.MonthFirst}, `a[19724]`},
		{"a\n13/02/2024\n", Options{Dates: data.MonthFirst}, "that the Dates option says"},
		{"a\n2024-01-05\n", Options{Text: []string{"a"}}, `a["2024-01-05"]`},
		{"a\n20240105\nsoon\n", Options{Date: []string{"a"}}, `a[19727 NaN]`},
		{"a\nlow\nlow\n$5\n", Options{Number: []string{"1"}}, `a[NaN NaN 5]`},
		{"a\n1\n2\nunk\n", Options{}, "the Missing option"},
		{"unk,-999.0,p\n1,2,UNK\n", Options{Missing: []string{"unk", "-999"}}, `x1[NaN 1] x2[NaN 2] x3["p" ""]`},
		{clean, Options{Text: []string{"a"}, Number: []string{"a"}}, "cannot be both text and number"},
		{clean, Options{Date: []string{"z"}}, `the Date option: there is no column "z"`},
		{clean, Options{Dates: "ymd"}, "must be dmy or mdy"},
	} {
		assert.Contains(t, describe(c.content, c.options), c.want, c.content)
	}
}

func TestDiscardedWordsAreCountedOnce(t *testing.T) {
	options, notes := noting(Options{Number: []string{"a"}, Header: HeaderYes})
	blocksOf(t, "a\nlow\n1\nNA\nhigh\n", options, 2)
	assert.Equal(t, []string{`column "a" has cells that are no number, taken as missing: 2, such as "low"`}, *notes)
}
