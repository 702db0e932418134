package book

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxExerciseBytes = 2 << 20

// ReadExercise reads the JSON that [Exercise.String] writes. Every key is required, and each layer
// has either "thresholds" or "biases".
func ReadExercise(r io.Reader) (Exercise, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxExerciseBytes+1))
	switch {
	case err != nil:
		return Exercise{}, err
	case len(text) > maxExerciseBytes:
		return Exercise{}, fmt.Errorf("the file is over the limit of %d MiB for an exercise", maxExerciseBytes>>20)
	case len(bytes.TrimSpace(text)) == 0:
		return Exercise{}, errors.New("the file is empty")
	}
	var whole json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &whole)); ok {
		return Exercise{}, syntaxError(text, syntax)
	}

	var p exerciseParser
	keys := p.object("the file", whole, []string{"rate", "x", "y", "layers"})
	e := Exercise{Rate: p.number(`"rate"`, keys["rate"]), X: p.numbers(`"x"`, keys["x"]), Y: p.numbers(`"y"`, keys["y"])}
	for i, layer := range p.list(`"layers"`, keys["layers"], `[{"weights": …}]`) {
		e.Layers = append(e.Layers, p.layer(fmt.Sprint("layer ", i+1), layer))
	}
	if p.err != nil {
		return Exercise{}, p.err
	}
	return e, e.validate()
}

func syntaxError(text []byte, err *json.SyntaxError) error {
	at := max(int(err.Offset)-1, 0)
	line := 1 + bytes.Count(text[:at], []byte("\n"))
	switch r, _ := utf8.DecodeRune(text[at:]); {
	case strings.Contains(err.Error(), "unexpected end"):
		return fmt.Errorf("line %d: the file ends before every bracket or quote is closed", line)
	case r >= utf8.RuneSelf: // json would name only its first byte
		return fmt.Errorf("line %d: JSON does not allow %q (%U) here: type quotes, commas, minus signs and spaces in plain ASCII", line, r, r)
	case r == '/' || r == '#':
		return fmt.Errorf("line %d: JSON has no comments or fractions, so it does not allow %q here", line, r)
	case (r == ']' || r == '}') && bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(",")):
		return fmt.Errorf("line %d: JSON does not allow a comma before %q", line, r)
	case strings.Contains(err.Error(), "beginning of value"):
		word, _, _ := bytes.Cut(text[at:], []byte("\n"))
		return fmt.Errorf("line %d: found %.20q where JSON needs a number such as -0.5, a [list] or an {object}", line, bytes.TrimSpace(word))
	}
	return fmt.Errorf("line %d: %w", line, err)
}

// exerciseParser takes valid JSON apart, and keeps the first mistake. Unmarshalling into a struct
// would read null as 0, let a repeated key win, and speak of Go's types.
type exerciseParser struct{ err error }

func (p *exerciseParser) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func (p *exerciseParser) mismatch(name string, value json.RawMessage, want string) {
	if p.err != nil {
		return
	}
	text := []rune(strings.Join(strings.Fields(string(value)), " "))
	if len(text) > 30 {
		text = append(text[:29], '…')
	}
	p.failf("%s is %s, but it must be %s", name, string(text), want)
}

func (p *exerciseParser) layer(name string, value json.RawMessage) (l LayerValues) {
	keys := p.object(name, value, []string{"weights"}, "thresholds", "biases")
	for i, row := range p.list(name+`: "weights"`, keys["weights"], "[[0.2, -0.3], [0.4, 0.1]]") {
		l.Weights = append(l.Weights, p.numbers(fmt.Sprintf(`%s: row %d of "weights"`, name, i+1), row))
	}
	if keys["thresholds"] != nil {
		l.Thresholds = p.numbers(name+`: "thresholds"`, keys["thresholds"])
	}
	if keys["biases"] != nil {
		l.Biases = p.numbers(name+`: "biases"`, keys["biases"])
	}
	return l
}

func (p *exerciseParser) object(name string, value json.RawMessage, required []string, optional ...string) map[string]json.RawMessage {
	known, keys := slices.Concat(required, optional), map[string]json.RawMessage{}
	decoder := json.NewDecoder(bytes.NewReader(value))
	if opening, _ := decoder.Token(); opening != json.Delim('{') {
		p.mismatch(name, value, fmt.Sprintf("an object with the keys %q", known))
	}
	for p.err == nil && decoder.More() {
		written, _ := decoder.Token() // the syntax has been checked
		key := strings.ToLower(strings.TrimSpace(fmt.Sprint(written)))
		var entry json.RawMessage
		switch p.err = decoder.Decode(&entry); {
		case !slices.Contains(known, key):
			p.failf("%s has the unknown key %.40q: its keys are %q", name, written, known)
		case keys[key] != nil:
			p.failf("%s has the key %q twice", name, key)
		}
		keys[key] = entry
	}
	for _, key := range required {
		if keys[key] == nil {
			p.failf("%s lacks the key %q", name, key)
		}
	}
	return keys
}

func (p *exerciseParser) list(name string, value json.RawMessage, example string) (entries []json.RawMessage) {
	if p.err == nil && (json.Unmarshal(value, &entries) != nil || entries == nil) {
		p.mismatch(name, value, "a list such as "+example)
	}
	return entries
}

func (p *exerciseParser) numbers(name string, value json.RawMessage) []float64 {
	numbers := []float64{}
	for _, entry := range p.list(name, value, "[0.2] or [1, 0]") {
		numbers = append(numbers, p.number(name+" has an entry that", entry))
	}
	return numbers
}

func (p *exerciseParser) number(name string, value json.RawMessage) float64 {
	number, err := strconv.ParseFloat(string(value), 64)
	if bytes.HasPrefix(value, []byte("[")) {
		p.mismatch(name, value, "one number: a trace takes one sample")
	} else if err != nil {
		p.mismatch(name, value, "a finite number, without quotes")
	}
	return number
}
