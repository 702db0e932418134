package files

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"golang.org/x/text/transform"
)

// jsonObjects reads objects that follow one another, or that are the elements of arrays.
type jsonObjects struct {
	text    *io.LimitedReader
	decoder *json.Decoder
	raw     json.RawMessage

	count            int
	isArray, inArray bool
}

func newJSONObjects(text io.Reader) *jsonObjects {
	limited := &io.LimitedReader{R: transform.NewReader(text, new(pythonNumbers))}
	return &jsonObjects{text: limited, decoder: json.NewDecoder(limited)}
}

// next returns an object that is valid until the next call, or io.EOF.
func (j *jsonObjects) next() (gjson.Result, error) {
	j.text.N = maxRowBytes
	err := j.decode()
	switch {
	case err != nil && j.text.N == 0:
		err = fmt.Errorf("it is longer than the limit of %d MiB: the rows must be objects, one after another or in an array", maxRowBytes>>20)
	case errors.Is(err, io.EOF) && !j.inArray:
		return gjson.Result{}, io.EOF
	case errors.Is(err, io.EOF):
		err = io.ErrUnexpectedEOF
	case err != nil:
		err = fmt.Errorf("the JSON is not valid: %w", err)
	case !utf8.Valid(j.raw):
		err = errNotUTF8
	case j.raw[0] != '{':
		err = fmt.Errorf(`it is %.40q, but a row of JSON must be an object, such as {"size": 3}`, j.raw)
	}
	j.count++
	if err != nil {
		return gjson.Result{}, fmt.Errorf("row %d: %w", j.count, err)
	}
	return gjson.Parse(borrow(j.raw)), nil
}

func (j *jsonObjects) decode() error {
	for {
		hasMore := j.decoder.More()
		if hasMore && (j.inArray || !j.startsArray()) {
			return j.decoder.Decode(&j.raw)
		}
		if _, err := j.decoder.Token(); err != nil { // the bracket that opens or closes an array
			return err
		}
		j.isArray, j.inArray = true, hasMore
	}
}

// startsArray must follow a call of More, which skips the spaces.
func (j *jsonObjects) startsArray() bool {
	var first [1]byte
	_, _ = j.decoder.Buffered().Read(first[:])
	return first[0] == '['
}

// pythonNumbers turns the NaN and Infinity that Python's json module writes into valid JSON.
type pythonNumbers struct{ inString, isEscaped bool }

// Each replacement is as long as its word.
var pythonWords = map[byte]struct{ word, replacement string }{'N': {"NaN", `"" `}, 'I': {"Infinity", "1e999   "}}

func (p *pythonNumbers) Reset() { *p = pythonNumbers{} }

func (p *pythonNumbers) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(dst) < len(src) {
		src, atEOF, err = src[:len(dst)], false, transform.ErrShortDst
	}
	copy(dst, src)
	for i := 0; i < len(src); i++ {
		switch c := src[i]; {
		case p.isEscaped:
			p.isEscaped = false
		case c == '"':
			p.inString = !p.inString
		case p.inString:
			p.isEscaped = c == '\\'
		case c == 'N' || c == 'I':
			known := pythonWords[c]
			if len(src)-i < len(known.word) && !atEOF {
				return i, i, cmp.Or(err, transform.ErrShortSrc)
			}
			if bytes.HasPrefix(src[i:], []byte(known.word)) {
				i += copy(dst[i:], known.replacement) - 1
			}
		}
	}
	return len(src), len(src), err
}
