package report

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

const maxPoints = 2000

// Regions draws what a model of two features predicts at every pixel around the rows of inputs, and
// those rows as points. They show their target, or are grey if that is nil. A feature may be a
// number or a text. A predicted quantity is drawn in bands.
func Regions(ctx context.Context, w io.Writer, m *models.Model, inputs *data.Table, target *data.Column) error {
	switch {
	case ctx == nil:
		return errNilContext
	case m == nil || m.Inputs == nil || m.Target == nil || inputs == nil:
		return errors.New("regions need a fitted model and a table")
	case target != nil && target.Len() != inputs.Len():
		return fmt.Errorf("the inputs have %d rows, but the target %q has %d", inputs.Len(), target.Name(), target.Len())
	}
	random := rand.New(rand.NewPCG(1, 1))
	features, err := twoFeatures(m, inputs, random)
	if err != nil {
		return err
	}
	predicted, err := predictPixels(ctx, m, features[0], features[1])
	if err != nil {
		return err
	}
	group := byClass
	if m.Target.Task == data.Regress {
		group = byBand
	}
	g, err := group(m.Target, predicted, target)
	if err != nil {
		return err
	}

	c := regionChart{newChart(features[0].axis, features[1].axis), g}
	c.drawRegions()
	down := c.drawAxes()
	note := c.drawPoints(features[0].places, features[1].places, random)
	c.drawLegend()
	return c.writeTo(w, c.width(), down, fmt.Sprintf("%s predicted by the %s", shorten(m.Target.Name, longestLabel), describe(m)), note)
}

func twoFeatures(m *models.Model, inputs *data.Table, random *rand.Rand) (features []feature, err error) {
	if names := m.Inputs.Names(); len(names) != 2 {
		return nil, fmt.Errorf("regions need a model of 2 features, but this one reads %d (%s): train one on two columns",
			len(names), shorten(strings.Join(names, ", "), 3*longestLabel))
	}
	for _, input := range m.Inputs.Columns {
		if input.LeftOut != "" {
			continue
		}
		f, err := newFeature(input, inputs, random)
		if err != nil {
			return nil, err
		}
		features = append(features, f)
	}
	return features, nil
}

// predictPixels predicts at the centre of each pixel, row by row from the top.
func predictPixels(ctx context.Context, m *models.Model, x, y feature) (models.Predictions, error) {
	var across, up []float64
	for row := range plotHeight {
		for col := range plotWidth {
			across, up = append(across, (float64(col)+0.5)/plotWidth), append(up, 1-(float64(row)+0.5)/plotHeight)
		}
	}
	columns := []*data.Column{x.column(across), y.column(up)}
	for _, input := range m.Inputs.Columns {
		if input.LeftOut != "" { // a model of a table with no header counts these too
			columns = append(columns, columns[0].Renamed(input.Name))
		}
	}
	grid, err := data.NewTable(columns...)
	if err != nil {
		return models.Predictions{}, err
	}
	return m.Predict(ctx, grid)
}

type regionChart struct {
	*chart
	groups
}

// drawRegions gives each group one path, made of its runs of pixels.
func (c regionChart) drawRegions() {
	paths := map[int][]byte{}
	for row := range plotHeight {
		pixels := c.ofPixel[row*plotWidth : (row+1)*plotWidth]
		for from, to := 0, 0; from < plotWidth; from = to {
			for to < plotWidth && pixels[to] == pixels[from] {
				to++
			}
			paths[pixels[from]] = fmt.Appendf(paths[pixels[from]], "M%d %dh%dv1H%[1]dz", from, row, to-from)
		}
	}
	c.add(`<g transform="translate(%.0f %d)" fill-opacity="%g" shape-rendering="crispEdges">`, c.left, plotTop, c.opacity)
	for _, group := range slices.Sorted(maps.Keys(paths)) {
		c.add(`<path d="%s" %s><title>%s</title></path>`, paths[group], fill(c.colours[group]), escape(c.names[group]))
	}
	c.add("</g>")
}

// drawPoints returns a note that says which rows it drew.
func (c regionChart) drawPoints(x, y []float64, random *rand.Rand) string {
	rows := slices.DeleteFunc(random.Perm(len(x)), func(row int) bool { return math.IsNaN(x[row]) || math.IsNaN(y[row]) })
	note := fmt.Sprintf("Shading is the prediction. Points are the %d rows", len(rows))
	if lacking := len(x) - len(rows); len(rows) > maxPoints {
		note = fmt.Sprintf("Shading is the prediction. Points are %d of the %d rows, picked at random", maxPoints, len(x))
	} else if lacking > 0 {
		note += fmt.Sprintf(" that lie on both axes (of %d)", len(x))
	}
	for _, row := range rows[:min(len(rows), maxPoints)] {
		group := unknown
		if c.ofRow != nil {
			group = c.ofRow[row]
		}
		c.drawPoint(c.across(x[row]), c.down(y[row]), group)
	}
	if c.ofRow == nil {
		return note + "."
	}
	return note + ", with their true values."
}

// shapes are a circle, a triangle, a square, a diamond and a cross, around the current point.
var shapes = []string{
	"m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0z", "m0-5.5l5 9h-10z", "m-3.6-3.6h7.2v7.2h-7.2z", "m0-5.2l5.2 5.2-5.2 5.2-5.2-5.2z",
	"m-1.7-5h3.4v3.3h3.3v3.4h-3.3v3.3h-3.4v-3.3h-3.3v-3.4h3.3z",
}

func (c regionChart) drawPoint(x, y float64, group int) {
	shape, colour := shapes[0], "#bbbbbb"
	if group != unknown {
		shape, colour = shapes[group%c.shapes], c.colours[group]
	}
	c.add(`<path d="M%.1f %.1f%s" %s %s/>`, x, y, shape, fill(colour), stroke(ink, 0.6))
}

func (c regionChart) drawLegend() {
	for group, name := range c.names {
		if group == legendRows-1 && len(c.names) > legendRows {
			c.addKey(fmt.Sprintf("and %d more", len(c.names)-group))
			return
		}
		x, y := c.addKey(name)
		c.add(`<rect x="%.1f" y="%.1f" width="%d" height="18" fill-opacity="%g" %s/>`, x-keyWidth/2, y-9, keyWidth, c.opacity, fill(c.colours[group]))
		c.drawPoint(x, y, group)
	}
}
