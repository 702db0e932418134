package main

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// answerWriter prints what predict finds. write is called at least once.
type answerWriter interface {
	write(answers) error
	finish() error
}

type csvAnswers struct {
	out    *csv.Writer
	model  *models.Model
	record []string // nil before the header
}

func newCSVAnswers(w io.Writer, m *models.Model) *csvAnswers {
	return &csvAnswers{out: csv.NewWriter(w), model: m}
}

// header gives prefixes to the user's names, which also keeps them from being formulas.
func (w *csvAnswers) header(a answers) (names []string) {
	for _, target := range w.model.TargetNames() {
		names = append(names, "prediction_"+target)
	}
	if len(names) == 1 {
		names[0] = "prediction"
	}
	for _, class := range w.model.Target.Classes[:a.Probabilities.Cols] {
		names = append(names, "p_"+class)
	}
	for _, column := range a.kept {
		names = append(names, inert(column.Name()))
	}
	return names
}

func (w *csvAnswers) write(a answers) (err error) {
	if w.record == nil {
		w.record = w.header(a)
		err = w.out.Write(w.record)
	}
	for row := 0; row < a.rows && err == nil; row++ {
		record := w.record[:0]
		if a.Classes != nil {
			record = append(record, inert(a.Classes[row]))
		}
		for i, values := range a.ByTarget {
			record = append(record, string(formatQuantity(w.model.Targets[i], values[row])))
		}
		for _, p := range a.Probabilities.Row(row) {
			record = append(record, strconv.FormatFloat(p, 'g', -1, 32))
		}
		for _, column := range a.kept {
			record = append(record, inert(column.Text(row)))
		}
		err = w.out.Write(record)
	}
	w.out.Flush()
	return cmp.Or(err, w.out.Error())
}

func (*csvAnswers) finish() error { return nil }

// formatQuantity keeps the digits that a network's float32 arithmetic bears out.
func formatQuantity(target *data.TargetEncoder, value float64) json.Number {
	const digits = 8
	return json.Number(data.FormatNumber(value, 100*math.Abs(target.Scale), digits))
}

// inert puts an apostrophe before text that a spreadsheet would run as a formula.
// A number or a sign alone is no formula.
func inert(cell string) string {
	text := strings.TrimSpace(cell)
	if len(text) < 2 || !strings.ContainsAny(text[:1], "=+-@") {
		return cell
	}
	for _, mark := range ".," {
		if value, ok := data.ParseNumber(text, mark); ok && math.Abs(value) <= math.MaxFloat64 {
			return cell
		}
	}
	return "'" + cell
}

// jsonAnswers writes one object, whose list of rows grows block by block.
type jsonAnswers struct {
	out       io.Writer
	model     *models.Model
	isOpen    bool
	separator string
}

type jsonRow struct {
	Prediction    any               `json:"prediction"`
	Probabilities []float64         `json:"probabilities,omitempty"`
	Keep          map[string]string `json:"keep,omitempty"`
}

func (w *jsonAnswers) write(a answers) (err error) {
	if !w.isOpen {
		w.isOpen = true
		err = cmp.Or(w.put(`{"targets":`, w.model.TargetNames(), ""), w.put(`,"classes":`, w.model.Target.Classes, `,"rows":[`))
	}
	for row := 0; row < a.rows && err == nil; row++ {
		err, w.separator = w.put(w.separator+"\n", a.jsonRow(w.model, row), ""), ","
	}
	return err
}

func (a answers) jsonRow(m *models.Model, row int) jsonRow {
	r := jsonRow{Probabilities: a.Probabilities.Row(row), Keep: map[string]string{}}
	var quantities []json.Number
	for i, values := range a.ByTarget {
		quantities = append(quantities, formatQuantity(m.Targets[i], values[row]))
	}
	switch len(quantities) {
	case 0:
		r.Prediction = a.Classes[row]
	case 1:
		r.Prediction = quantities[0]
	default:
		r.Prediction = quantities
	}
	for _, column := range a.kept {
		r.Keep[column.Name()] = column.Text(row)
	}
	return r
}

func (w *jsonAnswers) put(before string, value any, after string) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Fprintf(w.out, "%s%s%s", before, text, after)
	}
	return err
}

func (w *jsonAnswers) finish() error {
	_, err := fmt.Fprintln(w.out, "]}")
	return err
}
