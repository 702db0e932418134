package data

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// cell is a value of a [Row], reduced to a few types. A number stays out of the interface, which would allocate.
type cell struct {
	number float64
	other  any // nil for a number; else a string, a bool, a time.Time or pixels
}

// exactInteger is where a float64 starts to lose the digits of a code.
const exactInteger = 1 << 53

func (in *rowColumn) cellOf(value any) (cell, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if !v.IsValid() {
		return cell{number: math.NaN()}, nil
	}
	switch value := value.(type) {
	case driver.Valuer:
		plain, err := value.Value()
		if err != nil {
			return cell{}, fmt.Errorf("column %q: %w", in.Name, err)
		}
		if driver.IsValue(plain) {
			return in.cellOf(plain)
		}
	case json.Number:
		if number, err := value.Float64(); err == nil && (in.Kind != Text || math.Abs(number) < exactInteger && !in.knows(value.String())) {
			return cell{number: number}, nil
		}
	case fmt.Stringer: // such as an enumeration
		if in.Kind == Text && in.knows(value.String()) {
			return cell{other: value.String()}, nil
		}
	}
	return in.cellByKind(v)
}

func (in *rowColumn) cellByKind(v reflect.Value) (cell, error) {
	switch timeType := reflect.TypeFor[time.Time](); {
	case v.Kind() == reflect.Float32 && (in.Kind == Text || len(in.Missing) > 0): // 0.1 must match 0.1
		number, err := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
		return cell{number: number}, err
	case v.CanFloat():
		return cell{number: v.Float()}, nil
	case v.CanInt() && in.Kind == Text && math.Abs(float64(v.Int())) >= exactInteger:
		return cell{other: strconv.FormatInt(v.Int(), 10)}, nil
	case v.CanUint() && in.Kind == Text && v.Uint() >= exactInteger:
		return cell{other: strconv.FormatUint(v.Uint(), 10)}, nil
	case v.CanInt():
		return cell{number: float64(v.Int())}, nil
	case v.CanUint():
		return cell{number: float64(v.Uint())}, nil
	case v.Kind() == reflect.Bool:
		return cell{other: v.Bool()}, nil
	case v.Kind() == reflect.String:
		return cell{other: v.String()}, nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 && in.Kind == Image:
		return cell{other: v.Bytes()}, nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return cell{other: string(v.Bytes())}, nil
	case v.CanConvert(timeType):
		return cell{other: v.Convert(timeType).Interface()}, nil
	}
	return cell{}, fmt.Errorf("column %q: a cell cannot be a %s: give a number, a string, a bool, a time or nil", in.Name, v.Type())
}

// column returns the cell as a column of one row.
func (c cell) column(in *InputColumn) (*Column, error) {
	switch v := c.other.(type) {
	case string:
		return Texts(in.Name, []string{v}), nil
	case time.Time:
		return Dates(in.Name, []time.Time{v}), nil
	case bool:
		if in.Kind != Number {
			return Texts(in.Name, []string{strconv.FormatBool(v)}), nil
		}
		if v {
			c.number = 1
		}
	case []byte:
		if len(v) != in.Width() {
			return nil, fmt.Errorf("column %q holds images of shape %v, but the row has %d bytes for it", in.Name, in.Shape, len(v))
		}
		return Images(in.Name, v, in.Shape...), nil
	}
	return Numbers(in.Name, []float64{c.number}), nil
}

// category returns the text that a cell stands for in a column of categories.
func (in *rowColumn) category(c cell) (string, error) {
	switch v := c.other.(type) {
	case string:
		return v, nil
	case time.Time:
		return Dates(in.Name, []time.Time{v}).Text(0), nil
	case bool:
		for i, word := range boolWords[v] {
			// Both words, lest false become the f of m and f; or the one that the column has alone.
			own, opposite := in.knows(word), in.knows(boolWords[!v][i])
			if own && opposite || len(in.Levels) == 1 && (own || opposite) {
				return word, nil
			}
		}
		return "", in.wrongType("bool")
	}
	text := formatNumber(c.number, '.')
	switch written, ok := in.byValue[c.number]; {
	case in.knows(text) || in.meansMissing(text):
		return text, nil
	case ok:
		return written, nil
	case len(in.byValue) == 0:
		return "", in.wrongType("number")
	}
	return text, nil
}

func (in *rowColumn) wrongType(given string) error {
	return fmt.Errorf("column %q was given a %s, but its categories are %s", in.Name, given, listNames(in.Levels))
}

func (in *rowColumn) knows(text string) bool {
	return in.levels.find(text) >= 0 || in.Effects.positionOf(text) >= 0
}

func (in *rowColumn) meansMissing(text string) bool {
	text = strings.TrimSpace(text)
	return isMissingText(text) || len(in.Missing) > 0 && (&Parser{Missing: in.Missing, Decimal: '.'}).isListedMissing(text)
}

// categoriesByValue keeps the first of two that have one value.
func (c InputColumn) categoriesByValue() map[float64]string {
	categories, byValue := c.Levels, map[float64]string{}
	if c.Effects != nil {
		categories = slices.Concat(categories, c.Effects.Categories)
	}
	for _, text := range slices.Backward(categories) {
		if value, _, ok := parsePlain(text, markOf(c.DecimalComma)); ok {
			byValue[value] = text
		}
	}
	return byValue
}
