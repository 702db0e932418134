package main

import (
	"bytes"
	_ "embed"
	"errors"
	"html/template"
	"math"
	"os"
)

//go:embed chart.svg.tmpl
var chartTemplate string

type bar struct {
	Label, Peer   string
	Ratio, Target float64
}

func writeChart(path, machine string, bars []bar) error {
	if len(bars) == 0 {
		return errors.New("there is nothing to chart, since no peer was timed")
	}
	const left, width, top, rowHeight = 374, 366, 92, 28
	longest := 1.0
	for _, b := range bars {
		longest = max(longest, b.Ratio, b.Target)
	}
	length := func(ratio float64) float64 { return math.Round(ratio / longest * width) }
	chart, err := template.New("chart").Funcs(template.FuncMap{
		"length": length,
		"x":      func(ratio float64) float64 { return left + length(ratio) },
		"y":      func(row int) int { return top + row*rowHeight },
	}).Parse(chartTemplate)
	if err != nil {
		return err
	}
	var svg bytes.Buffer
	if err := chart.Execute(&svg, map[string]any{"Machine": machine, "Bars": bars, "Height": top + len(bars)*rowHeight + 12}); err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o644)
}
