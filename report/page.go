package report

import (
	"context"
	_ "embed" // for the template
	"errors"
	"fmt"
	"html/template"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

//go:embed page.html.tmpl
var pageText string

var pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"plain":   printable,
	"percent": func(share float64) string { return models.FormatShare(share, 1) },
}).Parse(pageText))

// Training writes one self-contained HTML page about a model that was just fitted to inputs and
// target: its scores, learning curves, errors, calibration, the importance of its columns, and what
// was made of each. All but the curves come from the held-out rows, if there were any.
func Training(ctx context.Context, w io.Writer, m *models.Model, inputs *data.Table, target *data.Column) error {
	if ctx == nil {
		return errNilContext
	}
	if m == nil || m.Training == nil {
		return errors.New("the model was not fitted here, so it has no record of its training: use Evaluation")
	}
	diagnose := m.DiagnoseHeldOut
	if m.Training.HeldOut == nil {
		diagnose = m.Diagnose
	}
	d, err := diagnose(ctx, inputs, target)
	if err != nil {
		return err
	}
	p := page{Model: m, Diagnosis: d, Source: m.Summary.Caveat(), Giveaways: m.Training.Giveaways, Warnings: m.Training.Warnings}
	p.Question, p.Others = m.Training.Question, m.Training.Others
	runs := []Run{{string(m.Architecture.Kind), m.Training.History}}
	if m.Training.Curves != nil {
		runs = nil
	}
	for _, curve := range m.Training.Curves {
		runs = append(runs, Run{curve.Name + " members", curve.History})
	}
	p.Curves = p.picture(func(w io.Writer) error { return Loss(w, Auto, runs...) })
	return p.write(w)
}

// Evaluation is [Training] for any model and any labelled rows. It has no learning curves.
func Evaluation(ctx context.Context, w io.Writer, m *models.Model, inputs *data.Table, target *data.Column) error {
	if ctx == nil {
		return errNilContext
	}
	d, err := m.Diagnose(ctx, inputs, target)
	if err != nil {
		return err
	}
	p := page{Model: m, Diagnosis: d}
	p.Source = fmt.Sprintf("These figures are for the %d rows given. They show how the model does on new rows only if it was not trained on them.", d.Metrics.Rows)
	return p.write(w)
}

// page is what the template shows.
type page struct {
	*models.Model
	Diagnosis           *models.Diagnosis
	Source              string
	Giveaways, Warnings []string
	Question            string
	Others              []models.OtherScore

	Curves, Calibration template.HTML
	Predicted           []template.HTML
	err                 error // of the pictures
}

func (p *page) write(w io.Writer) error {
	if w == nil {
		return errNilWriter
	}
	d := p.Diagnosis
	for i, actual := range d.Actual {
		p.Predicted = append(p.Predicted, p.picture(func(w io.Writer) error { return drawPredicted(w, p.Targets[i].Name, actual, d.Predicted[i]) }))
	}
	if d.Calibration != nil {
		event := "the predicted class is right"
		if len(p.Target.Classes) == 2 {
			event = "the class is " + shorten(p.PositiveClass(), longestLabel)
		}
		p.Calibration = p.picture(func(w io.Writer) error { return drawCalibration(w, event, d.Calibration) })
	}
	if p.err != nil {
		return p.err
	}
	return pageTemplate.Execute(w, p)
}

// picture returns an SVG to put in the page as it is, which is safe since a canvas escapes its text.
func (p *page) picture(draw func(io.Writer) error) template.HTML {
	var svg strings.Builder
	p.err = errors.Join(p.err, draw(&svg))
	return template.HTML(svg.String())
}

type confusionCell struct {
	Count   int
	Shade   float64 // from 0 to 1, by its share of the row
	IsRight bool
}

// maxClassesShown is the most classes whose confusion matrix can still be read.
const maxClassesShown = 40

// Confusion returns the cells of the matrix, or nil if there is none to show.
func (p *page) Confusion() (rows [][]confusionCell) {
	m := p.Diagnosis.Metrics
	for class := 0; class < len(m.Confusion) && len(m.Confusion) <= maxClassesShown; class++ {
		var row []confusionCell
		for guess, count := range m.Confusion[class] {
			row = append(row, confusionCell{count, 0.55 * float64(count) / float64(max(m.Classes[class].Rows, 1)), guess == class})
		}
		rows = append(rows, row)
	}
	return rows
}

type importanceBar struct {
	models.Importance
	Percent float64 // of the longest
}

const maxBars = 30

// Bars returns the most important columns.
func (p *page) Bars() (bars []importanceBar) {
	list := p.Diagnosis.Importance
	for _, entry := range list[:min(len(list), maxBars)] {
		bar := importanceBar{Importance: entry}
		if entry.Rise > 0 {
			bar.Percent = 100 * entry.Rise / list[0].Rise
		}
		bars = append(bars, bar)
	}
	return bars
}

// FormatRise writes every rise to the decimals that give the largest three or four digits.
func (p *page) FormatRise(rise float64) string {
	largest := math.Abs(p.Diagnosis.Importance[0].Rise)
	if !(largest > 0) {
		return "0"
	}
	return strconv.FormatFloat(rise, 'f', max(0, 3-int(math.Ceil(math.Log10(largest)))), 64)
}
