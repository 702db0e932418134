package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPointsAmongWholeNumbers(t *testing.T) {
	for _, c := range []struct{ content, want, note string }{
		{"n;y\n950;1\n1.200;2\n", "n[950 1200] y[1 2]", ""},
		{"n\ty\n950\t1\n1.200\t2\n", "n[950 1200] y[1 2]", ""},
		{"n;y\n1.706.167;1\n2.345;2\n", "n[1.706167e+06 2345] y[1 2]", ""},
		{"n;y\n950 €;1\n1.200 €;2\n", "n[950 1200] y[1 2]", ""},
		{"n;y\n950;1\n1.234;2\n", "n[950 1234] y[1 2]", "1.234 for a thousands mark"},
		{"n;y\n2.500;1\n1.234;2\n", "n[2.5 1.234] y[1 2]", "2.500 for the decimal mark"},
		{"n;y\n950;1.5\n1.200;2\n", "n[950 1.2] y[1.5 2]", ""},
		{"n;y\n950;1\n1.200;2\n4000;3\n", "n[950 1.2 4000] y[1 2 3]", ""},
		{"n\ty\n2\t1\n1.234\t2\n", "n[2 1.234] y[1 2]", ""},
		{"n,y\n950,1\n1.200,2\n", "n[950 1.2] y[1 2]", ""},
	} {
		options, notes := noting(Options{})
		assert.Equal(t, c.want, describe(c.content, options), c.content)
		assert.Contains(t, strings.Join(*notes, ""), c.note, c.content)
		assert.Equal(t, c.note == "", len(*notes) == 0, c.content)
	}
	assert.Equal(t, "n[950 1.2] y[1 2]", describe("n;y\n950;1\n1.200;2\n", Options{Decimal: '.'}))
}

func TestAPointThatComesTooLateIsRefused(t *testing.T) {
	start := "n;y\n" + strings.Repeat("950;1\n870;2\n", sampleRecords)
	assert.Contains(t, describe(start+"1.200;3\n", Options{}), `line 602: "1.200" may have a decimal point or a thousands mark`)
	assert.Contains(t, describe(start+"1.200;3\n", Options{Decimal: ','}), "870 1200]")
	assert.Contains(t, describe(start+"2.5;1\n1.200;3\n", Options{}), "870 2.5 1.2]")
}
