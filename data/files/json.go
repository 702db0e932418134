package files

import (
	"container/list"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/xigua-nn/xigua/data"
)

// jsonStart looks past comments and Markdown fences, so that they are refused as faults of JSON.
var jsonStart = regexp.MustCompile(`^(\s|(#|//|/\*|\x60).*\n)*(\{\s*("(\\.|[^"\\])*"\s*:|\})|\[\s*(\{\s*["}]|\[[^a-zA-Z]|\]\s*$))`)

var errOneObject = errors.New("the JSON is one object that holds a table: save an array of objects or JSON Lines, as pandas does with orient=\"records\"")

// openJSON reads the objects twice: a key may first appear in the last of them, and every block needs
// the same columns.
func openJSON(text *rereadable, options Options) (*source, error) {
	keys := &jsonKeys{byPath: map[string]*jsonKey{}}
	objects := newJSONObjects(text.start())
	for {
		object, err := objects.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		if err := keys.survey(object, objects.count); err != nil {
			return nil, fmt.Errorf("row %d: %w", objects.count, err)
		}
	}
	if objects.count == 1 && !objects.isArray && (keys.hasTable || keys.hasNested && !options.EveryRow) {
		return nil, errOneObject
	}
	columns := keys.columns(objects.count, options)
	if len(columns) == 0 {
		return nil, errors.New("the JSON has no object with a plain value")
	}
	header := layout{hasHeader: true, width: len(columns), first: record{line: 1}}
	for _, key := range columns {
		header.first.cells = append(header.first.cells, key.path)
	}
	names, err := header.names()
	if err != nil {
		return nil, err
	}
	parsers, err := options.newParsers(names, options.Decimal, data.Stated)
	if err != nil {
		return nil, err
	}
	for i, key := range columns {
		if key.hasNumber {
			parsers[i].Decimal = '.'
		}
	}
	s := rowSource(parsers, options, keys.rows(newJSONObjects(text.start()), len(columns)))
	s.rows, s.mayHaveTotals = int64(objects.count), true
	return s, nil
}

// jsonKey is what the objects hold under one key. The path of b in {"a": {"b": 1}} is a.b.
type jsonKey struct {
	path                                    string
	hasValue, hasNumber, hasList, hasObject bool
	place                                   *list.Element
	firstRow, latestRow                     int
	timesLast                               int // in how many objects it is the last key
	column                                  int // from 1; 0 if it is skipped
}

type jsonKeys struct {
	inOrder   list.List // of *jsonKey
	byPath    map[string]*jsonKey
	hasNested bool
	hasTable  bool // a list of objects or of lists
}

// walk visits the members of an object and of the objects in it.
func walk(object gjson.Result, prefix string, depth int, visit func(path string, value gjson.Result) error) (err error) {
	if depth >= maxDepth {
		return fmt.Errorf("objects are nested past the limit of %d levels", maxDepth)
	}
	object.ForEach(func(key, value gjson.Result) bool {
		path := prefix + key.Str
		if len(path) > maxKeyBytes {
			err = fmt.Errorf("the key %.40q is longer than the limit of %d bytes", path, maxKeyBytes)
			return false
		}
		err = visit(path, value)
		if err == nil && value.IsObject() {
			err = walk(value, path+".", depth+1, visit)
		}
		return err == nil
	})
	return err
}

func (k *jsonKeys) survey(object gjson.Result, row int) error {
	var previous, last *jsonKey
	err := walk(object, "", 0, func(path string, value gjson.Result) error {
		key := k.byPath[path]
		if key == nil {
			key = k.add(path, row, previous)
		}
		switch {
		case len(k.byPath) > maxColumns:
			return errWideRow
		case key.latestRow == row:
			return fmt.Errorf("the key %.80q appears twice", path)
		case value.IsObject():
			key.hasObject, k.hasNested = true, true
		case value.IsArray():
			key.hasList, k.hasNested = true, true
			k.hasTable = k.hasTable || value.Get("0").Type == gjson.JSON
		default:
			key.hasValue = key.hasValue || value.Type != gjson.Null
			key.hasNumber = key.hasNumber || value.Type == gjson.Number
			last = key
		}
		key.latestRow, previous = row, key
		return nil
	})
	if last != nil {
		last.timesLast++
	}
	return err
}

// add puts a new key after the one that precedes it in its object.
func (k *jsonKeys) add(path string, row int, previous *jsonKey) *jsonKey {
	key := &jsonKey{path: strings.Clone(path), firstRow: row}
	if previous == nil {
		key.place = k.inOrder.PushFront(key)
	} else {
		key.place = k.inOrder.InsertAfter(key, previous.place)
	}
	k.byPath[key.path] = key
	return key
}

// columns numbers the keys that have plain values. The last column is the default target, so a key
// that appears late takes that place only if most objects end with it.
func (k *jsonKeys) columns(rows int, options Options) (columns []*jsonKey) {
	for place := k.inOrder.Front(); place != nil; place = place.Next() {
		if key := place.Value.(*jsonKey); key.hasList {
			options.note("skipped column %q, which holds lists", key.path)
		} else if key.hasValue || !key.hasObject {
			columns = append(columns, key)
		}
	}
	if n := len(columns); n > 0 && columns[n-1].firstRow > 1 && 2*columns[n-1].timesLast <= rows {
		late, last := columns[n-1], 0
		for i, key := range columns {
			if key.timesLast >= columns[last].timesLast {
				last = i
			}
		}
		columns = slices.Concat(columns[:last], columns[last+1:], columns[last:last+1])
		options.note("the key %q first appears in row %d; the last column is %q", late.path, late.firstRow, columns[n-1].path)
	}
	for i, key := range columns {
		key.column = i + 1
	}
	return columns
}

func (k *jsonKeys) rows(objects *jsonObjects, width int) rowFunc {
	cells := make([]string, width)
	return func(space *[]byte) ([]string, error) {
		object, err := objects.next()
		if err != nil {
			return nil, err
		}
		clear(cells)
		return cells, walk(object, "", 0, func(path string, value gjson.Result) error {
			if key := k.byPath[path]; key != nil && key.column > 0 {
				cells[key.column-1] = keep(space, spellJSON(value))
			}
			return nil
		})
	}
}

func spellJSON(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Number:
		return value.Raw // every digit, where a float64 would round a long ID
	case gjson.True, gjson.False:
		return string(appendBool(nil, value.Bool()))
	}
	return ""
}
