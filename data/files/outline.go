package files

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/xigua-nn/xigua/data"
)

// Outline is [ReadFile] for a rank that is to hold only its share of the rows. It reads the named columns,
// found as by [data.Table.SplitTarget], and the Labels. The others are [data.Unread]: a fit fetches the
// rows that it needs, each time in one pass over the file. Name the targets, and any column of weights,
// times or groups.
func Outline(ctx context.Context, path string, options Options, columns ...string) (*data.Table, error) {
	before, err := stampOf(path)
	if err != nil {
		return nil, err
	}
	source := new(data.Source)
	if source.Digest, err = digestOf(ctx, before); err != nil {
		return nil, err
	}
	again := options
	again.Labels, again.Note = "", nil
	dates := dateColumns(ctx, path, again)
	var dataRows []int // the file's rows without its totals; nil if it has none
	source.Read = func(ctx context.Context, rows []int, columns []string) (*data.Table, error) {
		if now, err := stampOf(path); err == nil && !slices.Equal(now, before) {
			return nil, fmt.Errorf("%s has changed since it was opened", path)
		}
		options := again
		options.part = &part{rows: rows, among: dataRows, columns: columns, dates: dates, source: source}
		return ReadFile(ctx, path, options)
	}
	whole := &part{columns: columns, dates: dates, source: source, seeksTotals: true}
	options.part = whole
	table, err := ReadFile(ctx, path, options)
	if err != nil || len(whole.totals) == 0 || options.EveryRow {
		return table, err
	}
	dataRows = rowsExcept(table.Len(), whole.totals)
	options.Note, options.part = nil, &part{among: dataRows, columns: columns, dates: dates, source: source}
	return ReadFile(ctx, path, options)
}

// stamp changes when its file does.
type stamp struct {
	path           string
	size, modified int64
}

// stampOf has a stamp for a file, or for each part of a folder.
func stampOf(path string) (stamps []stamp, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []stamp{{path, info.Size(), info.ModTime().UnixNano()}}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is no ordinary file, so it cannot be read more than once", path)
	}
	listing, err := listFolder(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range listing.parts {
		more, err := stampOf(filepath.Join(path, name))
		if err != nil {
			return nil, err
		}
		stamps = append(stamps, more...)
	}
	return stamps, nil
}

func dateColumns(ctx context.Context, path string, options Options) (names []string) {
	if first, err := only(FileBlocks(ctx, path, options)); err == nil { // an error comes again in the whole file
		for _, c := range first.Columns() {
			if c.Kind() == data.Date {
				names = append(names, c.Name())
			}
		}
	}
	return names
}

func digestOf(ctx context.Context, files []stamp) (string, error) {
	hash := crc32.NewIEEE()
	for _, f := range files {
		file, err := os.Open(f.path)
		if err != nil {
			return "", err
		}
		_, err = io.Copy(hash, contextReader{ctx, file})
		if err := cmp.Or(err, file.Close()); err != nil {
			return "", err
		}
	}
	return fmt.Sprint(hash.Sum32()), nil
}

// part is what to keep of a file: some rows, or all for nil, of some columns. The other columns get the source.
type part struct {
	rows    []int
	among   []int // the rows of the file that count, or nil for all
	columns []string
	dates   []string // are kept together, since one may prove the order of day and month for all
	source  *data.Source

	seeksTotals bool
	totals      []int
}

func (p *part) findTotals(ctx context.Context, outline *data.Table, options Options) (err error) {
	if p.seeksTotals {
		p.totals, err = findTotals(ctx, outline, options)
	}
	return err
}

// fileRows returns the rows to keep as the file counts them.
func (p *part) fileRows() []int {
	switch {
	case p.among == nil:
		return p.rows
	case p.rows == nil:
		return p.among
	}
	rows := make([]int, len(p.rows))
	for i, row := range p.rows {
		rows[i] = p.among[row]
	}
	return rows
}

// restrict tells the parsers what to keep. empty has their names.
func (p *part) restrict(parsers []data.Parser, empty *data.Table, hasLabels bool) {
	names, kept := empty.Names(), map[string]bool{}
	for _, name := range p.columns {
		if name == "" && !hasLabels {
			name = names[len(names)-1]
		}
		if column, err := empty.Column(name); err == nil { // it may be that of the labels
			kept[column.Name()] = true
		}
	}
	keepsDates := p.rows == nil && slices.ContainsFunc(p.dates, func(name string) bool { return kept[name] })
	rows := p.fileRows()
	for i := range parsers {
		parsers[i].Rows = rows
		if !kept[names[i]] && (!keepsDates || !slices.Contains(p.dates, names[i])) {
			parsers[i].Source = p.source
		}
	}
}

// someImages is [array.images] for a part of the whole file.
func (a *array) someImages(p *part) (*data.Table, error) {
	isWanted := slices.Contains(p.columns, imageName)
	if isWanted && p.rows == nil {
		return a.images(int(a.shape[0]))
	}
	var pixels []byte
	for _, row := range p.rows {
		skipped, _ := io.CopyN(io.Discard, a.values, int64(row)*a.rowBytes()-a.done) // an error comes again below
		pixels = append(pixels, make([]byte, a.rowBytes())...)
		got, err := io.ReadFull(a.values, pixels[len(pixels)-int(a.rowBytes()):])
		if a.done += skipped + int64(got); err != nil {
			return nil, err
		}
	}
	if isWanted {
		return data.NewTable(data.Images(imageName, pixels, a.imageShape()...))
	}
	size, err := io.Copy(io.Discard, a.limit(int(a.shape[0])))
	if err := a.account(int(size), int(a.shape[0]), err); err != nil {
		return nil, err
	}
	return data.NewTable(data.Unread(imageName, data.Image, int(a.shape[0]), p.source, a.imageShape()...))
}
