package data

import (
	"slices"
	"strings"
)

// boolWords has the spellings of yes and no, in pairs.
var boolWords = map[bool][]string{true: {"true", "yes", "y", "t", "on", "是", "1"}, false: {"false", "no", "n", "f", "off", "否", "0"}}

func isBoolWord(text string) bool {
	return slices.Contains(slices.Concat(boolWords[true], boolWords[false]), strings.ToLower(text))
}

// Yes returns the one of two classes that means yes, such as true or the 1 beside a 0, or "" if neither does.
func (e *TargetEncoder) Yes() string {
	if len(e.Values) == 2 {
		if e.Values[1] == 1 {
			return e.Classes[1]
		}
		return ""
	}
	yes := slices.DeleteFunc(slices.Clone(e.Classes), func(class string) bool { return !slices.Contains(boolWords[true], strings.ToLower(class)) })
	if len(e.Classes) != 2 || len(yes) != 1 {
		return ""
	}
	return yes[0]
}
