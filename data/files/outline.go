package files

import (
	"context"
	"fmt"
	"hash/crc32"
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
	source := new(data.Source)
	if source.Digest, err = digestOf(ctx, path); err != nil {
		return nil, err
	}
	again := options
	again.Labels, again.Note = "", nil
	dates := dateColumns(ctx, path, again)
	source.Read = func(ctx context.Context, rows []int, columns []string) (*data.Table, error) {
		if now, err := os.Stat(path); err == nil && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
			return nil, fmt.Errorf("%s has changed since it was opened", path)
		}
		options := again
		options.part = &part{rows, columns, dates, source}
		return ReadFile(ctx, path, options)
	}
	options.part = &part{nil, columns, dates, source}
	return ReadFile(ctx, path, options)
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

func digestOf(ctx context.Context, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := crc32.NewIEEE()
	_, err = io.Copy(hash, contextReader{ctx, file})
	return fmt.Sprint(hash.Sum32()), err
}

// part is what to keep of a file: some rows, or all for nil, of some columns. The other columns get the source.
type part struct {
	rows    []int
	columns []string
	dates   []string // are kept together, since one may prove the order of day and month for all
	source  *data.Source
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
	for i := range parsers {
		if parsers[i].Rows = p.rows; !kept[names[i]] && (!keepsDates || !slices.Contains(p.dates, names[i])) {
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
