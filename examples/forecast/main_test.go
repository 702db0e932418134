package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItForecastsTheNextYear(t *testing.T) {
	scores, nextYear, err := forecast(t.Context())
	require.NoError(t, err)
	require.Less(t, scores.RMSE, scores.LastValue.RMSE/2)
	require.Len(t, nextYear, 12)
	for i, value := range nextYear {
		require.InDelta(t, expected(months+i), value, 15)
	}
}
