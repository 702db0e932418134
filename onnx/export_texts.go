package onnx

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xigua-nn/xigua/data"
	"golang.org/x/text/unicode/norm"
)

// encodeText gives a category's one-hot level, and its effects.
func (f *draft) encodeText(c fileColumn, texts string) string {
	cells := f.reshape(texts)
	lowered := f.lower(cells)
	numberAmong := func(names []string) string { // from 1, and 0 for none
		exact := f.numberOf(cells, names, counting(1, len(names)))
		spellings, numbers, err := looseSpellings(names, c.Bool)
		if err != nil {
			return f.fail(err)
		}
		if len(spellings) == 0 {
			return exact
		}
		return f.op("Max", exact, f.numberOf(lowered, spellings, numbers))
	}
	var parts []string
	if len(c.Levels) > 0 {
		isLevel := f.op("Equal", f.reshape(numberAmong(c.Levels), 1), f.ints(counting(1, len(c.Levels))...))
		parts = append(parts, f.truth(isLevel, f.precision))
	}
	if e := c.Effects; e != nil {
		rows := append(make([]float64, e.Width), converted[float64](e.Values)...)
		parts = append(parts, f.op("Gather", f.numbers(f.precision, rows, 1+len(e.Categories), e.Width), numberAmong(e.Categories)))
	}
	return f.concat(1, parts...)
}

// lower changes only A to Z, since a file that asks for another locale than C does not load on machines without it.
func (f *draft) lower(cells string) string {
	cells = f.concat(0, cells, f.texts([]string{"spare"})) // the op refuses an empty batch
	cells = f.opWith("StringNormalizer", opSettings{"case_change_action": "LOWER", "is_case_sensitive": 1, "locale": "C"}, cells)
	return f.op("Slice", cells, f.ints(0), f.ints(-1))
}

func (f *draft) numberOf(cells string, texts []string, numbers []int) string {
	return f.opWith("LabelEncoder", opSettings{"keys_strings": texts, "values_int64s": numbers, "default_int64": 0}, cells)
}

// looseSpellings lists other ways to write the names, with A to Z lowered, and the number of each one's
// name, from 1. It asks the encoder itself which name a spelling stands for, if any.
func looseSpellings(names []string, isBool bool) (spellings []string, numbers []int, err error) {
	var candidates []string
	words := names
	if isBool {
		words = slices.Concat(names, data.BoolWords())
	}
	for _, name := range words {
		name = strings.TrimSpace(name)
		lower, upper := strings.ToLower(name), strings.ToUpper(name)
		first, size := utf8.DecodeRuneInString(lower)
		capitalised := string(unicode.ToUpper(first)) + lower[size:]
		for _, spelling := range []string{name, lower, upper, capitalised, norm.NFKC.String(lower), norm.NFD.String(name), name + ".0", strings.TrimSuffix(name, ".0")} {
			candidates = append(candidates, strings.Map(lowerASCII, spelling))
		}
	}
	slices.Sort(candidates)
	candidates = slices.Compact(candidates)
	found, err := looseMatches(names, candidates, isBool)
	for i, number := range found {
		if number > 0 && candidates[i] != "" {
			spellings, numbers = append(spellings, candidates[i]), append(numbers, number)
		}
	}
	return spellings, numbers, err
}

// looseMatches encodes texts with an encoder whose one effect, or whose level for a yes or a no, is the number
// of the name that they match.
func looseMatches(names, texts []string, isBool bool) ([]int, error) {
	effects := &data.Effects{Categories: names, Width: 1, Values: converted[float32](counting(1, len(names)))}
	saved, err := json.Marshal(effects)
	if err := cmp.Or(err, json.Unmarshal(saved, effects)); err != nil { // reading it builds its index
		return nil, err
	}
	cells := make([]string, len(texts))
	for i, text := range texts {
		cells[i] = " " + text // so that it is no exact match
	}
	table, err := data.NewTable(data.Texts("text", cells))
	if err != nil {
		return nil, err
	}
	encoder := &data.InputEncoder{Columns: []data.InputColumn{{Name: "text", Kind: data.Text, Effects: effects}}}
	if isBool {
		encoder.Columns[0] = data.InputColumn{Name: "text", Kind: data.Text, Levels: names, Bool: true}
	}
	encoded, err := data.EncodeInputs[float32](encoder, table)
	numbers := make([]int, encoded.Rows)
	for row := range numbers {
		for i, value := range encoded.Row(row) {
			numbers[row] += (i + 1) * int(value)
		}
	}
	return numbers, err
}

func lowerASCII(r rune) rune {
	if r > unicode.MaxASCII {
		return r
	}
	return unicode.ToLower(r)
}
