package report_test

import (
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/report"
)

func TestNilAndZeroArgumentsGiveErrors(t *testing.T) {
	inputs, err := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	require.NoError(t, err)
	target := data.Numbers("and", []int{0, 0, 0, 1})
	m, ctx := fit(t, models.Perceptron{}, inputs, target), t.Context()

	type writer func(context.Context, io.Writer, *models.Model, *data.Table, *data.Column) error
	for name, write := range map[string]writer{"Training": report.Training, "Evaluation": report.Evaluation, "Regions": report.Regions} {
		t.Run(name, func(t *testing.T) {
			assert.ErrorContains(t, write(ctx, nil, m, inputs, target), "the writer is nil")
			assert.Error(t, write(nil, io.Discard, m, inputs, target))
			assert.Error(t, write(ctx, io.Discard, nil, inputs, target))
			assert.Error(t, write(ctx, io.Discard, &models.Model{}, inputs, target))
			assert.Error(t, write(ctx, io.Discard, &models.Model{Training: m.Training}, inputs, target))
			assert.Error(t, write(ctx, io.Discard, m, nil, target))
			assert.Error(t, write(ctx, io.Discard, m, &data.Table{}, target))
			assert.Error(t, write(ctx, io.Discard, m, inputs, &data.Column{}))
		})
	}
	assert.Error(t, report.Training(ctx, io.Discard, m, inputs, nil))
	assert.ErrorContains(t, report.Network(nil, m), "the writer is nil")
	assert.Error(t, report.Network(io.Discard, nil))
	assert.Error(t, report.Network(io.Discard, &models.Model{}))
	assert.ErrorContains(t, report.Loss(nil, report.Auto, report.Run{History: m.Training.History}), "the writer is nil")
	assert.Error(t, report.Loss(io.Discard, report.Auto, report.Run{}))
}
