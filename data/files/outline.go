package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Outline is [ReadFile] for a rank that is to hold only its share of the rows. It reads the named columns,
// found as by [data.Table.SplitTarget], and the Labels. The others are [data.Unread]: a fit fetches the
// rows that it needs, each time in one pass over the file. Name the targets, and any column of weights,
// times or groups.
func Outline(ctx context.Context, path string, options Options, columns ...string) (*data.Table, error) {
	before, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !before.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no ordinary file, so it cannot be read more than once", path)
	}
	again := options
	again.Labels, again.Note = "", nil
	source := data.Source(func(ctx context.Context, rows []int) (*data.Table, error) {
		if now, err := os.Stat(path); err == nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
			return nil, fmt.Errorf("%s has changed since it was opened", path)
		}
		options := again
		options.part = &part{rows: append([]int{}, rows...)}
		return ReadFile(ctx, path, options)
	})
	options.part = &part{columns: columns, source: &source}
	return ReadFile(ctx, path, options)
}

// part is what to keep of a file: some rows, or else some columns and a source for the others.
type part struct {
	rows    []int
	columns []string
	source  *data.Source
}

// restrict tells the parsers what to keep. empty has their names.
func (p *part) restrict(parsers []data.Parser, empty *data.Table, hasLabels bool) {
	names := empty.Names()
	for i := range parsers {
		parsers[i].Rows, parsers[i].Source = p.rows, p.source
	}
	for _, name := range p.columns {
		if name == "" && !hasLabels {
			name = names[len(names)-1]
		}
		if column, err := empty.Column(name); err == nil { // it may be that of the labels
			parsers[slices.Index(names, column.Name())].Source = nil
		}
	}
}

// someImages is [array.images] for a part of the whole file.
func (a *array) someImages(p *part) (*data.Table, error) {
	var pixels []byte
	for _, row := range p.rows {
		skipped, _ := io.CopyN(io.Discard, a.values, int64(row)*a.rowBytes()-a.done) // an error comes again below
		pixels = append(pixels, make([]byte, a.rowBytes())...)
		got, err := io.ReadFull(a.values, pixels[len(pixels)-int(a.rowBytes()):])
		if a.done += skipped + int64(got); err != nil {
			return nil, err
		}
	}
	if p.source == nil {
		return a.imageTable(pixels)
	}
	size, err := io.Copy(io.Discard, a.limit(int(a.shape[0])))
	if err := a.account(int(size), int(a.shape[0]), err); err != nil {
		return nil, err
	}
	return data.NewTable(data.Unread(imageName, data.Image, int(a.shape[0]), p.source))
}
