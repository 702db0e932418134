package data

import (
	"slices"
	"strings"
)

// boolWords has the spellings of yes and no, in pairs.
var boolWords = map[bool][]string{
	true:  strings.Fields("true  yes y t on  是 1 真 ja   oui sí si sim да  はい   wahr   vrai verdadero"),
	false: strings.Fields("false no  n f off 否 0 假 nein non no no não нет いいえ falsch faux falso"),
}

// BoolWords lists the spellings of yes and no that a column of those two accepts, in any case.
func BoolWords() []string { return slices.Concat(boolWords[true], boolWords[false]) }

// truthOf returns what a spelling of yes or no means.
func truthOf(text string) (truth, ok bool) {
	word := looseName(text)
	truth = slices.Contains(boolWords[true], word)
	return truth, truth || slices.Contains(boolWords[false], word)
}

// areBools reports whether texts are only spellings of yes and no, with both among them. A letter needs its
// opposite or its word beside it, since t, f and n together are more likely three codes.
func areBools(texts []string) bool {
	has, truths := map[string]bool{}, map[bool]bool{}
	for _, text := range texts {
		truth, ok := truthOf(text)
		if !ok {
			return false
		}
		has[looseName(text)], truths[truth] = true, true
	}
	for letter, support := range map[string][2]string{"y": {"n", "yes"}, "n": {"y", "no"}, "t": {"f", "true"}, "f": {"t", "false"}} {
		if has[letter] && !has[support[0]] && !has[support[1]] {
			return false
		}
	}
	return len(truths) == 2
}

// withBools lets an index of two names, a yes and a no, find them by any spelling.
func (x nameIndex) withBools(names []string) nameIndex {
	for i, name := range names {
		truth, _ := truthOf(name)
		for _, word := range boolWords[truth] {
			x.loose[word] = i
		}
	}
	return x
}

// Yes returns the one of two classes that means yes, such as true or the 1 beside a 0, or "" if neither does.
func (e *TargetEncoder) Yes() string {
	if len(e.Values) == 2 {
		if e.Values[1] == 1 {
			return e.Classes[1]
		}
		return ""
	}
	yes := slices.DeleteFunc(slices.Clone(e.Classes), func(class string) bool {
		truth, _ := truthOf(class)
		return !truth
	})
	if len(e.Classes) != 2 || len(yes) != 1 {
		return ""
	}
	return yes[0]
}
