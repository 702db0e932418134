package files

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

var arffStart = regexp.MustCompile(`(?i)^(\s|%.*\n)*@relation\b`)

// arffReader reads Weka's format: a header of attributes, then a row on each line.
type arffReader struct {
	lines      *lineReader
	options    Options
	attributes []attribute

	rows       int
	hasWeights bool
	tokens     []token
	cells      []string
}

func openARFF(text io.Reader, options Options) (*source, error) {
	r := &arffReader{lines: newLineReader(text, false), options: options}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	names := make([]string, len(r.attributes))
	for i, a := range r.attributes {
		names[i] = a.name
	}
	parsers, err := options.newParsers(names, '.', data.Stated)
	if err != nil {
		return nil, err
	}
	for i, a := range r.attributes {
		if a.isText && parsers[i].Kind == "" { // ? alone is missing, so a value such as NA is real
			parsers[i].Kind, parsers[i].Verbatim = data.Text, len(options.Missing) == 0
		}
	}
	r.cells = make([]string, len(names))
	return rowSource(parsers, options, r.nextRow), nil
}

// nextLine sets r.tokens to those of the next line that has any.
func (r *arffReader) nextLine(space *[]byte) error {
	for {
		line, err := r.lines.startRecord()
		if err != nil {
			return err
		}
		start := len(*space)
		if r.tokens, err = tokenize(r.tokens[:0], keep(space, borrow(line))); err != nil || len(r.tokens) > 0 {
			return r.onLine(err)
		}
		*space = (*space)[:start]
	}
}

func (r *arffReader) onLine(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", r.lines.count, err)
}

func (r *arffReader) readHeader() error {
	for {
		if err := r.nextLine(new([]byte)); errors.Is(err, io.EOF) {
			return errors.New("the ARFF file has no @data line")
		} else if err != nil {
			return err
		}
		switch keyword := strings.ToLower(r.tokens[0].text); {
		case keyword == "@relation":
		case keyword == "@attribute" && len(r.attributes) == maxColumns:
			return errWideRow
		case keyword == "@attribute":
			a, err := parseAttribute(r.tokens[1:])
			if err != nil {
				return r.onLine(err)
			}
			r.attributes = append(r.attributes, a)
		case keyword == "@data" && len(r.tokens) == 1:
			return nil
		default:
			return r.onLine(fmt.Errorf("expected @attribute or @data alone, but found %.40q", r.tokens[0].text))
		}
	}
}

func (r *arffReader) nextRow(space *[]byte) ([]string, error) {
	if err := r.nextLine(space); errors.Is(err, io.EOF) && r.rows == 0 && !r.options.EveryRow {
		return nil, errors.New("there are no rows below @data")
	} else if err != nil {
		return nil, err
	}
	r.rows++
	tokens, read := r.withoutWeight(r.tokens), r.readDense
	if tokens[0].is("{") {
		read = r.readSparse
	}
	return r.cells, r.onLine(read(tokens))
}

// withoutWeight drops the {2} that may end a row.
func (r *arffReader) withoutWeight(tokens []token) []token {
	n := len(tokens) - 3
	if n < 1 || !tokens[n].is("{") || !tokens[n+2].is("}") {
		return tokens
	}
	if !r.hasWeights {
		r.options.note("the rows' weights, as on line %d, are ignored", r.lines.count)
	}
	r.hasWeights = true
	return tokens[:n]
}

func (r *arffReader) readDense(tokens []token) (err error) {
	if len(tokens) != len(r.attributes) {
		return fmt.Errorf("there are %d attributes, but the row has %d values", len(r.attributes), len(tokens))
	}
	for i, t := range tokens {
		if r.cells[i], err = r.attributes[i].spell(t); err != nil {
			return err
		}
	}
	return nil
}

// readSparse reads a row such as {1 x, 3 0.5}.
func (r *arffReader) readSparse(tokens []token) error {
	if len(tokens)%2 != 0 || !tokens[len(tokens)-1].is("}") {
		return errors.New("a sparse row must be pairs of an index and a value, between { and }")
	}
	for i, a := range r.attributes {
		r.cells[i] = a.absent
	}
	for pairs := tokens[1 : len(tokens)-1]; len(pairs) > 0; pairs = pairs[2:] {
		i, err := strconv.Atoi(pairs[0].text)
		if err != nil || i < 0 || i >= len(r.cells) {
			return fmt.Errorf("%.40q is no index from 0 to %d", pairs[0].text, len(r.cells)-1)
		}
		if r.cells[i], err = r.attributes[i].spell(pairs[1]); err != nil {
			return err
		}
	}
	return nil
}

// token is a word, a quoted text or a brace.
type token struct {
	text     string
	isQuoted bool
}

func (t token) is(text string) bool { return !t.isQuoted && t.text == text }

var arffEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\`, `\'`, `'`, `\"`, `"`, `\%`, `%`)

// tokenize splits a line at commas and spaces, as Weka does, up to a comment.
func tokenize(tokens []token, line string) ([]token, error) {
	const gaps = ", \t\r\n"
	for {
		line = strings.TrimLeft(line, gaps)
		if line == "" || line[0] == '%' {
			return tokens, nil
		}
		end := 1
		switch quote := line[0]; quote {
		case '\'', '"':
			for ; end < len(line) && line[end] != quote; end++ {
				if line[end] == '\\' {
					end++
				}
			}
			if end >= len(line) {
				return nil, errors.New("a quote is unclosed")
			}
			tokens, line = append(tokens, token{arffEscapes.Replace(line[1:end]), true}), line[end+1:]
			continue
		case '{', '}':
		default:
			if end = strings.IndexAny(line, gaps+"{}%"); end < 0 {
				end = len(line)
			}
		}
		tokens, line = append(tokens, token{text: line[:end]}), line[end:]
	}
}
