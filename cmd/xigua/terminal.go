package main

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/vbauerster/cupwriter"
)

func isTerminal(w io.Writer) bool { return cupwriter.New(w, false).IsTerminal() }

// escapingWriter spells out the control characters, but for tabs and newlines, that pass through it. Class names,
// column names and cells come from files, and a terminal would obey an escape sequence in one. The spelling is
// JSON's, as in \u001b, so JSON keeps its meaning.
type escapingWriter struct {
	out     io.Writer
	mutex   sync.Mutex
	pending []byte // the start of a character that the next write completes
}

func (w *escapingWriter) Write(p []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	text := slices.Concat(w.pending, p)
	escaped := make([]byte, 0, len(text))
	for utf8.FullRune(text) {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			escaped = fmt.Appendf(escaped, `\x%02x`, text[0])
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' && r != '\t':
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		default:
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	w.pending = text
	if _, err := w.out.Write(escaped); err != nil {
		return 0, err
	}
	return len(p), nil
}
