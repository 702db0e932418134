package files

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/xigua-nn/xigua/data"
)

// attribute is a column of an ARFF file.
type attribute struct {
	name   string
	isText bool
	absent string          // the value that a sparse row leaves out
	levels map[string]bool // of a nominal attribute

	pattern, layout string // of a date, as Java and as Go write it
}

// parseAttribute reads what follows @attribute.
func parseAttribute(tokens []token) (attribute, error) {
	if len(tokens) < 2 {
		return attribute{}, errors.New("an attribute needs a name and a type")
	}
	a, rest := attribute{name: tokens[0].text}, tokens[2:]
	switch kind := strings.ToLower(tokens[1].text); {
	case kind == "numeric" || kind == "real" || kind == "integer":
		a.absent = "0"
	case kind == "string":
		a.isText = true
	case kind == "date":
		a.absent, a.pattern = "1970-01-01", "yyyy-MM-dd'T'HH:mm:ss"
		if len(rest) > 0 {
			a.pattern = rest[0].text
		}
		a.layout = javaDateField.ReplaceAllStringFunc(a.pattern, goDateField)
	case kind == "{" && len(rest) > 1 && rest[len(rest)-1].is("}"):
		a.isText, a.absent, a.levels = true, rest[0].text, map[string]bool{}
		for _, level := range rest[:len(rest)-1] {
			a.levels[level.text] = true
		}
	default:
		return a, fmt.Errorf("attribute %q has the type %.40q: only numeric, string, date and a list of values in { } can be read", a.name, kind)
	}
	return a, nil
}

func (a *attribute) spell(t token) (string, error) {
	switch {
	case t.is("?"):
		return "", nil
	case a.levels != nil && !a.levels[t.text]:
		return "", fmt.Errorf("%.80q is not among the values that attribute %q declares", t.text, a.name)
	case a.pattern == "":
		return t.text, nil
	}
	date, err := time.ParseInLocation(a.layout, t.text, time.UTC)
	switch {
	case err != nil:
		return "", fmt.Errorf("attribute %q: %.80q is no date of the form %s", a.name, t.text, a.pattern)
	case date.Year() == 0 && date.YearDay() == 1:
		return date.Format(time.TimeOnly + fractionLayout), nil
	case strings.Contains(a.layout, "Z07"):
		return string(appendZoned(nil, date)), nil
	}
	return string(data.AppendDate(nil, date)), nil
}

var javaDateField = regexp.MustCompile(`'[^']*'|y+|M+|d+|H+|h+|m+|s+|S+|E+|X+|Z+|z+|a`)

var goDateFields = map[string]string{
	"yyyy": "2006", "yy": "06", "y": "2006", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "dd": "02", "d": "2",
	"HH": "15", "H": "15", "hh": "03", "h": "3", "mm": "04", "m": "4", "ss": "05", "s": "5", "SSS": "000", "SSSSSS": "000000",
	"EEEE": "Monday", "EEE": "Mon", "E": "Mon", "a": "PM", "XXX": "Z07:00", "XX": "Z0700", "X": "Z07", "Z": "Z0700", "z": "MST", "zzz": "MST",
}

// goDateField translates a field of Java's SimpleDateFormat.
func goDateField(field string) string {
	if layout, ok := goDateFields[field]; ok {
		return layout
	}
	return strings.Trim(field, "'")
}
