package report

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

const (
	maxDrawnLayers = 12
	maxDrawnUnits  = 12
	maxLabelled    = 20 // weights between two layers, if their values are to be written

	radius     = 21
	networkTop = 126
)

// Network draws a model's units with their thresholds or biases, and its weights as lines whose
// colour gives the sign and whose width the size. Between small layers it writes the values too.
// Of a layer with more than 12 units it draws the first 10 and the last. It refuses more than 12 layers.
func Network(w io.Writer, m *models.Model) error {
	layers, err := book.LayersOfModel(m)
	if err != nil {
		return err
	}
	if len(layers) > maxDrawnLayers {
		return fmt.Errorf("the network has %d layers, more than the %d that fit in a picture", len(layers), maxDrawnLayers)
	}
	d := newDiagram(m, layers)
	for n := range layers {
		d.drawWeights(n)
	}
	for n, column := range d.columns {
		d.drawUnits(n, column)
	}

	inside := "bias, which is added"
	if layers[0].Thresholds != nil {
		inside = "threshold, which is subtracted"
	}
	last := d.columns[len(layers)]
	return d.writeTo(w, last.x+radius+widest(last.labels)+30, networkTop+d.height+16, "Weights of the "+describe(m),
		fmt.Sprintf("Blue weights are positive, and dashed orange ones negative. The widest line is %s.", formatWeight(d.largest)),
		"Each unit shows its "+inside+". Numeric inputs are scaled as in training.")
}

// describe gives a model's kind and sizes.
func describe(m *models.Model) string {
	layers, err := book.LayersOfModel(m)
	if err != nil { // it has no plain list of sizes
		return string(m.Architecture.Kind)
	}
	sizes := fmt.Sprint(m.Inputs.Width())
	for _, units := range m.Architecture.Hidden {
		sizes += fmt.Sprint("-", units)
	}
	sizes += fmt.Sprint("-", len(layers[len(layers)-1].Weights[0]))
	if m.Architecture.Kind == models.KindPerceptron {
		return sizes + " perceptron"
	}
	return shorten(sizes, longestLabel) + " " + strings.ToUpper(string(m.Architecture.Kind)) + " network"
}

// column is the inputs or a layer, as it is drawn.
type column struct {
	x      float64
	size   int
	units  []int    // in each slot; elided stands for those left out
	labels []string // of each slot, for inputs and outputs
}

const elided = -1

type diagram struct {
	canvas
	layers  []book.LayerValues
	columns []column
	height  float64
	largest float64 // of the weights that are drawn
}

func newDiagram(m *models.Model, layers []book.LayerValues) *diagram {
	d := &diagram{layers: layers, columns: []column{newColumn(m.Inputs.Width())}}
	d.columns[0].label(inputNames(m.Inputs))
	d.columns[0].x = 30 + radius + widest(d.columns[0].labels)
	for n, layer := range layers {
		from, to := d.columns[n], newColumn(len(layer.Weights[0]))
		to.x = from.x + 220
		rowHeight := 2*radius + 8.0
		if hasValues(from, to) {
			to.x, rowHeight = from.x+340, 90
		}
		d.columns, d.height = append(d.columns, to), max(d.height, rowHeight*float64(max(len(from.units), len(to.units))))
		for _, e := range d.edges(n) {
			d.largest = max(d.largest, math.Abs(e.weight))
		}
	}
	outputs, names := &d.columns[len(layers)], m.TargetNames()
	if m.Target.Task == data.Classify { // one unit for two classes fires for the second
		names = m.Target.Classes[len(m.Target.Classes)-outputs.size:]
	}
	if m.Target.Task == data.Classify && outputs.size == 1 {
		names = []string{m.Target.Name + " = " + names[0]}
	}
	outputs.label(names)
	return d
}

func newColumn(size int) column {
	c := column{size: size}
	for unit := range min(size, maxDrawnUnits) {
		c.units = append(c.units, unit)
	}
	if size > maxDrawnUnits {
		c.units[maxDrawnUnits-2], c.units[maxDrawnUnits-1] = elided, size-1
	}
	return c
}

func (c *column) label(names []string) {
	c.labels = make([]string, len(c.units))
	for slot, unit := range c.units {
		if unit != elided {
			c.labels[slot] = shorten(names[unit], longestLabel)
		}
	}
}

func inputNames(inputs *data.InputEncoder) (names []string) {
	for _, input := range inputs.Columns {
		parts := input.Parts()
		for i := range input.Width() {
			switch {
			case input.Kind == data.Image:
				names = append(names, fmt.Sprintf("%s %d", input.Name, i+1))
			case slices.Contains(input.Levels, parts[i]):
				names = append(names, input.Name+" = "+parts[i])
			case i > 0:
				names = append(names, input.Name+": "+parts[i])
			default:
				names = append(names, input.Name)
			}
		}
	}
	return names
}

func hasValues(from, to column) bool {
	return from.size*to.size <= maxLabelled && max(from.size, to.size) <= maxDrawnUnits
}

func (d *diagram) y(c column, slot int) float64 {
	return networkTop + d.height*(float64(slot)+0.5)/float64(len(c.units))
}

type edge struct {
	from, to int // slots
	weight   float64
}

func (d *diagram) edges(n int) (edges []edge) {
	for from, i := range d.columns[n].units {
		for to, j := range d.columns[n+1].units {
			if i != elided && j != elided {
				edges = append(edges, edge{from, to, d.layers[n].Weights[i][j]})
			}
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(math.Abs(a.weight), math.Abs(b.weight)) })
	return edges
}

func (e edge) colour() string {
	if e.weight < 0 {
		return palette[1]
	}
	return palette[0]
}

func (d *diagram) drawWeights(n int) {
	from, to, edges := d.columns[n], d.columns[n+1], d.edges(n)
	thickest := 3.0
	if hasValues(from, to) {
		thickest = 5
	}
	for _, e := range edges {
		size, style := math.Abs(e.weight)/cmp.Or(d.largest, 1), ""
		if e.weight < 0 {
			style = ` stroke-dasharray="9 3"`
		}
		d.add(`<path d="M%.1f %.1fL%.1f %.1f" %s stroke-opacity="%.2f"%s><title>%.6g</title></path>`,
			from.x, d.y(from, e.from), to.x, d.y(to, e.to), stroke(e.colour(), 0.5+(thickest-0.5)*size), 0.35+0.55*size, style, e.weight)
	}
	if !hasValues(from, to) {
		return
	}
	along := d.clearest(from, to, edges)
	for _, e := range edges {
		x, y, text := from.x+along*(to.x-from.x), d.heightAt(from, to, e, along), formatWeight(e.weight)
		d.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="15" rx="4" fill="white" %s/>`, x-widthOf(text)/2-2, y-7.5, widthOf(text)+4, stroke(e.colour(), 0.6))
		d.text(x, y, middle, text, `font-size="12"`)
	}
}

func (d *diagram) heightAt(from, to column, e edge, along float64) float64 {
	return (1-along)*d.y(from, e.from) + along*d.y(to, e.to)
}

// clearest is the share of the way between two layers at which their lines lie furthest apart.
func (d *diagram) clearest(from, to column, edges []edge) float64 {
	const enough = 40
	best, widestGap := 0.0, -1.0
	for step := range 121 {
		along := 0.5 + float64((step+1)/2*(1-step%2*2))*0.0055 // outwards from the middle
		var heights []float64
		for _, e := range edges {
			heights = append(heights, d.heightAt(from, to, e, along))
		}
		slices.Sort(heights)
		gap := float64(enough)
		for i := 1; i < len(heights); i++ {
			gap = min(gap, heights[i]-heights[i-1])
		}
		if gap > widestGap+1e-6 {
			best, widestGap = along, gap
		}
	}
	return best
}

func (d *diagram) drawUnits(n int, c column) {
	role := "hidden"
	switch n {
	case 0:
		role = "in"
	case len(d.layers):
		role = "out"
	}
	d.text(c.x, networkTop-20, middle, fmt.Sprint(c.size, " ", role), `font-weight="bold"`)
	for slot, unit := range c.units {
		y := d.y(c, slot)
		switch {
		case unit == elided:
			d.add(`<rect x="%.1f" y="%.1f" width="76" height="20" rx="10" fill="white" stroke="%s"/>`, c.x-38, y-10, rule)
			d.text(c.x, y, middle, fmt.Sprint(c.size-maxDrawnUnits+1, " more"), `font-size="12"`, fill(faint))
		case n == 0:
			d.add(`<circle cx="%.1f" cy="%.1f" r="8" fill="%s" stroke="%s"/>`, c.x, y, rule, ink)
			d.text(c.x-16, y, end, c.labels[slot])
		default:
			layer := d.layers[n-1]
			d.add(`<circle cx="%.1f" cy="%.1f" r="%d" fill="white" stroke="%s"/>`, c.x, y, radius, ink)
			d.text(c.x, y, middle, formatWeight(slices.Concat(layer.Thresholds, layer.Biases)[unit]), `font-size="11"`)
			if c.labels != nil {
				d.text(c.x+radius+8, y, start, c.labels[slot])
			}
		}
	}
}

func formatWeight(w float64) string {
	format := "%.2f"
	switch size := math.Abs(w); {
	case size >= 1e4 || size < 0.005 && size > 0:
		format = "%.0e"
	case size >= 100:
		format = "%.0f"
	}
	return strings.Replace(strings.NewReplacer("e-0", "e-", "e+0", "e", "e+", "e").Replace(fmt.Sprintf(format, w)), "-", "−", 2)
}
