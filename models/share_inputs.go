package models

import (
	"context"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/ranks"
)

// fitInputs is [data.FitInputs] in a team. Each rank fits its share of the columns on all the rows, which
// are no more cells than its share of the rows. A sample would miss rare values, and take the
// categories of a long tail for IDs.
func fitInputs(ctx context.Context, t *data.Table, rows []int, options data.InputOptions) (*data.InputEncoder, error) {
	type answer struct {
		Columns []data.InputColumn
		Failure string
	}
	team := ranks.In(ctx)
	var own answer
	var err error
	if own.Columns, err = fitColumns(ctx, t, team.Share(rowRange(0, len(t.Names()))), rows, options); team == nil && err != nil {
		return nil, err
	} else if err != nil {
		own.Failure = err.Error()
	}
	answers, err := ranks.Gather(team, own)
	var columns []data.InputColumn
	for _, a := range answers {
		if columns = append(columns, a.Columns...); a.Failure != "" && err == nil {
			err = ranks.Failure(a.Failure)
		}
	}
	if err != nil {
		return nil, err
	}
	return data.NewInputEncoder(columns)
}

func fitColumns(ctx context.Context, t *data.Table, columns, rows []int, options data.InputOptions) ([]data.InputColumn, error) {
	own, use := pick(t.Columns(), columns), options.Use
	options.Use = nil
	for _, name := range use {
		c, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(own, c) {
			options.Use = append(options.Use, c.Name())
		}
	}
	if len(own) == 0 {
		return nil, nil
	}
	t, err := data.NewTable(own...)
	if err == nil && slices.ContainsFunc(own, func(c *data.Column) bool { return c.Kind() != data.Image }) { // images need only their shape
		t, err = t.Fetch(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	return data.FitColumns(t, rows, options)
}
