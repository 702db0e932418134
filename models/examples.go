package models

import (
	"errors"
	"fmt"

	"github.com/xigua-nn/xigua/data"
)

// examples is a table in which every row has a target.
type examples struct {
	inputs     *data.Table
	target     *data.Column
	unlabelled int // how many rows were left out
}

// labelled keeps those of the rows that have a target. Nil stands for all rows.
func labelled(inputs *data.Table, target *data.Column, rows []int) (e examples, err error) {
	switch {
	case inputs == nil || target == nil:
		return e, errors.New("both a table of inputs and a target column are needed")
	case inputs.Len() != target.Len():
		return e, fmt.Errorf("the inputs have %d rows, but the target %q has %d", inputs.Len(), target.Name(), target.Len())
	}
	e = examples{inputs: inputs, target: target}
	if rows != nil {
		if err := e.keep(rows); err != nil {
			return e, err
		}
	}
	present := e.target.Present()
	if len(present) == 0 {
		return e, fmt.Errorf("none of the %d rows has a value for the target %q", e.target.Len(), target.Name())
	}
	if e.unlabelled = e.target.Len() - len(present); e.unlabelled > 0 {
		err = e.keep(present)
	}
	return e, err
}

func (e *examples) keep(rows []int) (err error) {
	if e.inputs, err = e.inputs.Subset(rows); err == nil {
		e.target, err = e.target.Subset(rows)
	}
	return err
}
