package files

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAPanicInNoteReachesTheCaller(t *testing.T) {
	options := Options{Note: func(string) { panic("mine") }}
	for _, content := range []string{"Title\na,b\n1,2\n", "a,b\n1,2\n3,4\nSource: tills\n", fixture(t, "types.parquet"), fixture(t, "report.xlsx")} {
		assert.PanicsWithValue(t, "mine", func() { _, _ = read(content, options) })
		assert.PanicsWithValue(t, "mine", func() { blocksOf(t, content, options, 2) })
	}
}

// panickyFile panics at the first page of a Parquet file, which a worker's goroutine reads.
type panickyFile struct {
	*strings.Reader
}

func (f panickyFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset == int64(len("PAR1")) {
		panic("mine")
	}
	return f.Reader.ReadAt(p, offset)
}

type panickyStream struct{}

func (panickyStream) Read([]byte) (int, error) { panic("mine") }

func TestAPanicInAReaderReachesTheCaller(t *testing.T) {
	assert.PanicsWithValue(t, "mine", func() { _, _ = Read(t.Context(), panickyStream{}, Options{}) })
	file := panickyFile{strings.NewReader(fixture(t, "melons.parquet"))}
	assert.PanicsWithValue(t, "mine", func() { _, _ = Read(t.Context(), file, Options{}) })
}
