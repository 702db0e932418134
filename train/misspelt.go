package train

import (
	"fmt"
	"slices"
)

// Parameters come into being under any name, so a misspelt one would give wrong numbers and no error.

// checkNoneIsNew fails if a function has added to the parameters that were known, though no step is left to train them.
func (s *Session[T]) checkNoneIsNew(known []string) error {
	if len(s.steps) == 0 || !s.haveStepsDeclared() {
		return nil
	}
	for _, name := range s.params.Names() {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the function needs %q, which no step has and nothing has set: use a name among %q, or make its step first", name, known)
		}
	}
	return nil
}

// checkEarlyCopies fails if a copy that came before the parameters has turned out to name none.
func (s *Session[T]) checkEarlyCopies() error {
	if !s.isComplete() {
		return nil
	}
	for _, prefixes := range s.earlyCopies {
		if err := s.checkPrefixes(prefixes[0], prefixes[1]); err != nil {
			return err
		}
	}
	return nil
}
