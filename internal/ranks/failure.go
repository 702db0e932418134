package ranks

import "strings"

// Failure is an error that has come from another rank, as text.
type Failure string

func (f Failure) Error() string { return string(f) }

// Is recognises the errors that the original wrapped, by their words.
func (f Failure) Is(target error) bool { return strings.Contains(string(f), target.Error()) }
