package files

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// openFolder reads the Parquet files in a folder and below it as one table.
func openFolder(in *input, root string, options Options) (*source, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	if options.Sheet != "" {
		return nil, errNoWorkbook
	}
	listing, err := listFolder(root)
	if err != nil {
		return nil, err
	}
	if len(listing.others) > 0 {
		options.note("skipped files that are not Parquet: %d, such as %s", len(listing.others), listing.others[0])
	}
	var current *os.File // one at a time, however many parts there are
	in.cleanups = append(in.cleanups, func() error { return current.Close() })
	parts := make([]parquetPart, len(listing.parts))
	for i, name := range listing.parts {
		parts[i] = parquetPart{name: name, partitions: partitionsOf(name), open: func() (_ *io.SectionReader, err error) {
			_ = current.Close() // it was only read
			if current, err = os.Open(filepath.Join(root, name)); err != nil {
				return nil, err
			}
			return in.remainder(current), nil
		}}
	}
	return openParquetParts(in.ctx, parts, options)
}

// folderListing has paths relative to the folder, with slashes.
type folderListing struct {
	root          string
	parts, others []string
}

func listFolder(root string) (*folderListing, error) {
	listing := &folderListing{root: root}
	if err := listing.add(".", 0); err != nil {
		return nil, err
	}
	if len(listing.parts) == 0 {
		return nil, errors.New("this is a folder with no Parquet files: name one file")
	}
	keys := make(map[string]string, len(listing.parts))
	for _, name := range listing.parts { // part-2 comes before part-10
		keys[name] = wholes.ReplaceAllStringFunc(name, func(digits string) string { return fmt.Sprintf("%020s", digits) })
	}
	slices.SortStableFunc(listing.parts, func(a, b string) int { return strings.Compare(keys[a], keys[b]) })
	return listing, nil
}

func (l *folderListing) add(folder string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("folders are nested past the limit of %d levels", maxDepth)
	}
	entries, err := os.ReadDir(filepath.Join(l.root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		if isTableLog(entry.Name()) {
			return fmt.Errorf("%s shows a Delta, Hudi or Iceberg table, whose files may hold deleted rows: export it as plain Parquet", name)
		}
		if isHidden(entry.Name()) {
			continue
		}
		info, err := os.Stat(filepath.Join(l.root, name)) // follows links
		switch {
		case err != nil:
			return err
		case info.IsDir():
			if err := l.add(name, depth+1); err != nil {
				return err
			}
		case info.Mode().IsRegular() && isPart(filepath.Join(l.root, name)):
			l.parts = append(l.parts, name)
		default:
			l.others = append(l.others, name)
		}
	}
	return nil
}

func isTableLog(name string) bool {
	return name == "_delta_log" || name == ".hoodie" || strings.HasSuffix(name, ".metadata.json")
}

// isHidden follows Hadoop, which keeps _SUCCESS and .crc files beside the parts.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasSuffix(name, ".crc")
}

// isPart is true for a damaged or unreadable part too, which must be refused and not skipped.
func isPart(name string) bool {
	file, err := os.Open(name)
	if err != nil {
		return true
	}
	defer file.Close()
	start := make([]byte, 8)
	n, _ := io.ReadFull(file, start)
	return isParquet(start[:n]) || slices.Contains([]string{".parquet", ".parq", ".pq"}, strings.ToLower(filepath.Ext(name)))
}

func partitionsOf(name string) (partitions []partition) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		if key, value, ok := strings.Cut(folder, "="); ok && key != "" {
			if value == hiveNull {
				value = ""
			}
			partitions = append(partitions, partition{unescape(key), unescape(value)})
		}
	}
	return partitions
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
