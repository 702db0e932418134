package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/train"
)

// Run is one fit, for [Loss].
type Run struct {
	Name    string        `json:"-"`
	History train.History `json:"history"`
}

// Scale is that of the vertical axis of [Loss].
type Scale string

// The scales. The zero value stands for Auto.
const (
	Auto   Scale = "auto" // Log if every loss is above 0 and the largest is over 20 times the smallest
	Linear Scale = "linear"
	Log    Scale = "log"
)

const maxRuns = legendRows - 4

// Loss draws each run's training loss by epoch, its validation loss if it has one, and a dot at the
// epoch whose weights were kept. A long history is thinned so that every spike still shows.
func Loss(w io.Writer, scale Scale, runs ...Run) error {
	if len(runs) == 0 || len(runs) > maxRuns {
		return fmt.Errorf("there are %d runs, but one picture takes from 1 to %d", len(runs), maxRuns)
	}
	curves := make([][][]float64, len(runs))
	low, high, epochs := math.Inf(1), math.Inf(-1), 0
	for i, run := range runs {
		var err error
		if curves[i], err = run.curves(); err != nil {
			return fmt.Errorf("run %q: %w", run.Name, err)
		}
		for _, curve := range curves[i] {
			low, high, epochs = min(low, slices.Min(curve)), max(high, slices.Max(curve)), max(epochs, len(curve))
		}
	}
	y, height, err := lossAxis(cmp.Or(scale, Auto), low, high)
	if err != nil {
		return err
	}
	c := lossChart{newChart(linearAxis("epoch", -0.02*float64(epochs), 1.02*float64(epochs), 1), y), height}
	for _, t := range y.ticks {
		c.line(c.left, c.down(t.at), c.left+plotWidth, c.down(t.at), stroke(rule, 1))
	}
	down := c.drawAxes()
	var notes []string
	for i, run := range runs {
		c.drawRun(curves[i], run.History.Kept, colourOf(i))
		c.addLineKey(cmp.Or(run.Name, fmt.Sprint("run ", i+1)), stroke(colourOf(i), 4))
	}
	c.addKey("")
	c.addLineKey("training", stroke(faint, 1.6))
	if slices.ContainsFunc(curves, func(own [][]float64) bool { return len(own) > 1 }) {
		c.addLineKey("validation", stroke(faint, 1.6)+dashes)
	}
	x, keyY := c.addKey("epoch kept")
	c.dot(x, keyY, faint)
	if epochs > 2*plotWidth {
		notes = append(notes, "Of the epochs that share a pixel, the lowest and the highest loss are drawn.")
	}
	return c.writeTo(w, c.width(), down, "Loss by epoch", notes...)
}

// largestDrawn keeps the arithmetic of an axis finite.
const largestDrawn = 1e200

// curves returns the training loss and, if it was measured, the validation loss.
func (r Run) curves() ([][]float64, error) {
	if len(r.History.Epochs) == 0 {
		return nil, errors.New("it has no epochs")
	}
	var training, validation []float64
	for i, e := range r.History.Epochs {
		if size := max(math.Abs(e.Loss), math.Abs(e.ValidationLoss)); !(size <= largestDrawn) {
			return nil, fmt.Errorf("a loss of epoch %d is %v, which cannot be drawn", i+1, size)
		}
		training, validation = append(training, e.Loss), append(validation, e.ValidationLoss)
	}
	if slices.Min(validation) == 0 && slices.Max(validation) == 0 {
		return [][]float64{training}, nil
	}
	return [][]float64{training, validation}, nil
}

// lossAxis also returns the function that gives a loss its place on the axis.
func lossAxis(scale Scale, low, high float64) (axis, func(float64) float64, error) {
	switch {
	case scale != Auto && scale != Linear && scale != Log:
		return axis{}, nil, fmt.Errorf("unknown scale %q: use %s, %s or %s", scale, Auto, Linear, Log)
	case scale == Log && low <= 0:
		return axis{}, nil, fmt.Errorf("a log scale cannot show a loss of %v: use the %s scale", low, Linear)
	case scale == Log || scale == Auto && low > 0 && high > 20*low:
		low, high = padded(math.Log10(low), math.Log10(high), 0.04)
		return logAxis("loss (log scale)", low, high), math.Log10, nil
	}
	low, high = padded(min(low, 0), high, 0.04)
	return linearAxis("loss", low, high, 0), func(loss float64) float64 { return loss }, nil
}

type lossChart struct {
	*chart
	height func(loss float64) float64
}

const dashes = ` stroke-dasharray="6 3"`

func (c lossChart) drawRun(curves [][]float64, kept int, colour string) {
	at := func(curve []float64, i int) (x, y float64) {
		return c.across(float64(i + 1)), c.down(c.height(curve[i]))
	}
	for k, curve := range curves {
		var points []string
		for _, i := range thinned(curve, int(math.Ceil(c.x.high/plotWidth))) {
			x, y := at(curve, i)
			points = append(points, fmt.Sprintf("%.1f,%.1f", x, y))
		}
		c.add(`<polyline points="%s" fill="none" stroke-linejoin="round" %s%s/>`, strings.Join(points, " "), stroke(colour, 1.6), []string{"", dashes}[k])
		if kept >= 1 && kept <= len(curve) && (k == len(curves)-1 || len(curve) == 1) {
			x, y := at(curve, kept-1)
			c.dot(x, y, colour)
		}
	}
}

// thinned lists, in order, the first and the last index, and those of the extremes in each group of values.
func thinned(values []float64, group int) []int {
	indices := []int{0}
	for start := 0; start < len(values); start += group {
		part := values[start:min(start+group, len(values))]
		lowest, highest := start+slices.Index(part, slices.Min(part)), start+slices.Index(part, slices.Max(part))
		indices = append(indices, min(lowest, highest), max(lowest, highest))
	}
	return slices.Compact(append(indices, len(values)-1))
}

func (c lossChart) dot(x, y float64, colour string) {
	c.add(`<circle cx="%.1f" cy="%.1f" r="4.5" stroke="white" %s/>`, x, y, fill(colour))
}

func (c lossChart) addLineKey(label, attributes string) {
	x, y := c.addKey(label)
	c.line(x-keyWidth/2, y, x+keyWidth/2, y, attributes)
}
