package report

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/models"
)

// newDiagonalChart has the same range on both axes, and the line on which they agree.
func newDiagonalChart(across, up string, low, high float64) (c *chart, height float64) {
	from, to := padded(low, high, 0.04)
	c = newChart(linearAxis(across, from, to, 0), linearAxis(up, from, to, 0))
	height = c.drawAxes()
	c.line(c.across(from), c.down(from), c.across(to), c.down(to), stroke(faint, 1)+dashes)
	return c, height
}

func drawPredicted(w io.Writer, target string, actual, predicted []float64) error {
	both := slices.Concat(actual, predicted)
	c, height := newDiagonalChart("actual", "predicted", slices.Min(both), slices.Max(both))
	for i := range actual {
		c.add(`<circle cx="%.1f" cy="%.1f" r="2.5" fill-opacity=".4" %s/>`, c.across(actual[i]), c.down(predicted[i]), fill(colourOf(0)))
	}
	return c.writeTo(w, c.left+plotWidth+24, height, "Predicted against actual: "+shorten(target, longestLabel),
		fmt.Sprintf("%d rows. A perfect model would put them all on the dashed line.", len(actual)))
}

func drawCalibration(w io.Writer, event string, bins []models.CalibrationBin) error {
	c, height := newDiagonalChart("probability given by the model", "share of rows in which it was so", 0, 1)
	most := slices.MaxFunc(bins, func(a, b models.CalibrationBin) int { return a.Rows - b.Rows }).Rows
	for _, bin := range bins {
		c.add(`<circle cx="%.1f" cy="%.1f" r="%.1f" fill-opacity=".8" %s><title>%d rows</title></circle>`,
			c.across(bin.Predicted), c.down(bin.Observed), 2.5+9*math.Sqrt(float64(bin.Rows)/float64(most)), fill(colourOf(0)), bin.Rows)
	}
	return c.writeTo(w, c.left+plotWidth+24, height, "Probability that "+event, "Larger dots stand for more rows. Honest probabilities lie on the dashed line.")
}
