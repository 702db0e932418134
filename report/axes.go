package report

import (
	"fmt"
	"math"
	"strconv"
)

// axis is a range of values with its labelled ticks.
type axis struct {
	title     string
	low, high float64
	ticks     []tick
}

type tick struct {
	at    float64
	label string
}

// share is how far along the axis a value lies, from 0 to 1.
func (a axis) share(value float64) float64 { return (value - a.low) / (a.high - a.low) }

// roundStep is the smallest of 1, 2, 5, 10, 20 and so on, up or down, that is at least size.
func roundStep(size float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(size)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= size {
			return factor * power
		}
	}
	return 10 * power
}

// padded widens a range by a share of its length at both ends, and gives one to a single value.
func padded(low, high, share float64) (float64, float64) {
	margin := share * (high - low)
	if size := max(math.Abs(low), math.Abs(high)); high-low <= 1e-13*size || size < 1e-100 {
		margin = max(1, size/100)
	}
	return low - margin, high + margin
}

// linearAxis has ticks at round numbers that are at least closest apart.
func linearAxis(title string, low, high, closest float64) axis {
	for count := 8.0; ; count-- {
		a, step := axis{title: title, low: low, high: high}, roundStep(max((high-low)/count, closest))
		for i := math.Ceil(low / step); i*step <= high; i++ {
			a.ticks = append(a.ticks, tick{i * step, formatOnGrid(i*step, step)})
		}
		if count == 3 || (widest(a.labels())+10)*(high-low)/step <= plotWidth {
			return a
		}
	}
}

// formatOnGrid writes a multiple of step with just the digits that tell it from its neighbours.
func formatOnGrid(value, step float64) string {
	power := int(math.Floor(math.Log10(step) + 1e-9))
	switch {
	case value == 0:
		return "0"
	case power >= -5 && power <= 5:
		return strconv.FormatFloat(value, 'f', max(-power, 0), 64)
	}
	return strconv.FormatFloat(value, 'g', int(math.Floor(math.Log10(math.Abs(value))+1e-9))-power+1, 64)
}

// logAxis takes the range, and is then given values, as their logarithms to base 10.
func logAxis(title string, low, high float64) axis {
	a := axis{title: title, low: low, high: high}
	if high-low < 1 {
		for _, t := range linearAxis(title, math.Pow(10, low), math.Pow(10, high), 0).ticks {
			a.ticks = append(a.ticks, tick{math.Log10(t.at), t.label})
		}
		return a
	}
	factors, step := []float64{1}, math.Ceil((high-low)/8)
	if high-low < 3 {
		factors = []float64{1, 2, 5}
	}
	for power := step * math.Floor(low/step); power <= high; power += step {
		for _, factor := range factors {
			if at := power + math.Log10(factor); at >= low && at <= high {
				a.ticks = append(a.ticks, tick{at, fmt.Sprintf("%.4g", factor*math.Pow(10, power))})
			}
		}
	}
	return a
}

func (a axis) labels() (labels []string) {
	for _, t := range a.ticks {
		labels = append(labels, t.label)
	}
	return labels
}

const (
	plotWidth  = 520
	plotHeight = 380
	plotTop    = 68
)

// chart is a canvas with two axes and, to their right, a legend.
type chart struct {
	canvas
	x, y   axis
	left   float64
	legend []string
}

func newChart(x, y axis) *chart { return &chart{x: x, y: y, left: math.Ceil(52 + widest(y.labels()))} }

func (c *chart) across(x float64) float64 { return c.left + plotWidth*c.x.share(x) }

func (c *chart) down(y float64) float64 { return plotTop + plotHeight*(1-c.y.share(y)) }

// drawAxes returns the height of the chart with its labels.
func (c *chart) drawAxes() float64 {
	const bottom = plotTop + plotHeight
	c.add(`<rect x="%.0f" y="%d" width="%d" height="%d" fill="none" stroke="%s"/>`, c.left, plotTop, plotWidth, plotHeight, faint)
	labelHeight, upright := float64(fontSize), widest(c.x.labels())*float64(len(c.x.ticks)-1) > plotWidth
	for _, t := range c.x.ticks {
		x := c.across(t.at)
		c.line(x, bottom, x, bottom+5, stroke(faint, 1))
		if upright {
			labelHeight = max(labelHeight, widthOf(t.label))
			c.text(x, bottom+9, end, t.label, turned(x, bottom+9))
		} else {
			c.text(x, bottom+16, middle, t.label)
		}
	}
	for _, t := range c.y.ticks {
		c.line(c.left-5, c.down(t.at), c.left, c.down(t.at), stroke(faint, 1))
		c.text(c.left-9, c.down(t.at), end, t.label)
	}
	c.text(c.left+plotWidth/2, bottom+labelHeight+28, middle, shorten(c.x.title, plotWidth))
	c.text(26, plotTop+plotHeight/2, middle, shorten(c.y.title, plotHeight), turned(26, plotTop+plotHeight/2))
	return bottom + labelHeight + 50
}

func turned(x, y float64) string { return fmt.Sprintf(`transform="rotate(-90 %.1f %.1f)"`, x, y) }

const (
	legendRows = 19
	keyWidth   = 24
)

// addKey adds a row to the legend, and returns the centre of the space for its symbol.
func (c *chart) addKey(label string) (x, y float64) {
	x, y = c.left+plotWidth+16+keyWidth/2, plotTop+10+20*float64(len(c.legend))
	c.legend = append(c.legend, shorten(label, longestLabel))
	c.text(x+keyWidth/2+8, y, start, c.legend[len(c.legend)-1])
	return x, y
}

func (c *chart) width() float64 {
	return c.left + plotWidth + 16 + keyWidth + 8 + widest(c.legend) + 16
}
