package files

import (
	"io"

	"github.com/xigua-nn/xigua/internal/panics"
)

// The caller's code runs under a relay, or [explainDamage] would blame its panic on the file.

// guardedNote is silent after a panic, which goes on before the next table is given.
func guardedNote(relay *panics.Relay, note func(string)) func(string) {
	var failure error
	return func(message string) {
		if note != nil && failure == nil {
			failure = relay.Guard(func() error {
				note(message)
				return nil
			})
		}
	}
}

type guardedReader struct {
	relay *panics.Relay
	r     io.Reader
}

func (g guardedReader) Read(p []byte) (n int, err error) {
	err = g.relay.Guard(func() error {
		n, err = g.r.Read(p)
		return err
	})
	return n, err
}

type guardedReaderAt struct {
	relay *panics.Relay
	r     io.ReaderAt
}

func (g guardedReaderAt) ReadAt(p []byte, offset int64) (n int, err error) {
	err = g.relay.Guard(func() error {
		n, err = g.r.ReadAt(p, offset)
		return err
	})
	return n, err
}
