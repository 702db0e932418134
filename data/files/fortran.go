package files

import "io"

// fortranReader gives an array row after row, though it is stored with the first index varying fastest.
type fortranReader struct {
	array  *array
	stored io.ReaderAt
	row    int64  // the first that has not been fetched
	rows   []byte // the latest that have
	unread []byte
}

func (f *fortranReader) Read(p []byte) (int, error) {
	if len(f.unread) == 0 {
		if err := f.fetch(); err != nil {
			return 0, err
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}

func (f *fortranReader) fetch() error {
	a := f.array
	rowBytes, size := a.rowBytes(), a.valueBytes
	count := min(a.shape[0]-f.row, max(1, 4*batchBytes/rowBytes))
	if count == 0 {
		return io.EOF
	}
	if f.rows == nil {
		f.rows = make([]byte, count*rowBytes)
	}
	column := make([]byte, count*size)
	for stored := range a.width() {
		if n, err := f.stored.ReadAt(column, (stored*a.shape[0]+f.row)*size); n < len(column) {
			return err
		}
		var position int64 // in a row: the same indices, with the last varying fastest
		rest := stored
		for _, length := range a.shape[1:] {
			position, rest = position*length+rest%length, rest/length
		}
		for row := range count {
			copy(f.rows[row*rowBytes+position*size:], column[row*size:][:size])
		}
	}
	f.row, f.unread = f.row+count, f.rows[:count*rowBytes]
	return nil
}
