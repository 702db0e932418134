package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// result is a row of a table. Its times are in microseconds.
type result struct {
	name   string
	peers  []float64
	ours   float64
	target float64 // or 0
	share  float64 // of the FMA peak
}

// ratio is the fastest peer's time over ours, or 0 if no peer ran.
func (r result) ratio() float64 {
	if len(r.peers) == 0 || slices.Min(r.peers) == skipped {
		return 0
	}
	return slices.Min(r.peers) / r.ours
}

func printResults(out io.Writer, title string, peers []peer, results []result) {
	hasTargets := results[0].target > 0
	head := []string{"Workload"}
	for _, p := range peers {
		head = append(head, p.name)
	}
	if head = append(head, "xigua", "Fastest peer / xigua"); hasTargets {
		head = append(head, "Target")
	}
	printHead(out, title, append(head, "Share of FMA peak")...)
	anySkipped := false
	for _, r := range results {
		row, ratio := []string{r.name}, ""
		for _, micros := range r.peers {
			row, anySkipped = append(row, formatTime(micros)), anySkipped || micros == skipped
		}
		if r.ratio() > 0 {
			ratio = fmt.Sprintf("**%.2f×**", r.ratio())
		}
		if row = append(row, formatTime(r.ours), ratio); hasTargets {
			row = append(row, atLeast(r.target, r.ratio()))
		}
		printRow(out, append(row, fmt.Sprintf("%.1f%%", 100*r.share))...)
	}
	if anySkipped {
		fmt.Fprintln(out, "\nA peer is skipped where one step would take it many seconds.")
	}
	if slices.ContainsFunc(results, func(r result) bool { return r.share > 1 }) {
		fmt.Fprintln(out, "\nA share above 100% means that the machine was busy while the peak was measured: run again.")
	}
}

func printHead(out io.Writer, title string, columns ...string) {
	fmt.Fprintf(out, "\n### %s\n\n", title)
	printRow(out, columns...)
	fmt.Fprintf(out, "|---|%s\n", strings.Repeat("--:|", len(columns)-1))
}

func printRow(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

// formatTime gives at least three significant digits, and no exponent.
func formatTime(micros float64) string {
	if micros == skipped {
		return "skipped"
	}
	return strconv.FormatFloat(micros, 'f', max(0, 2-int(math.Floor(math.Log10(micros)))), 64)
}

func atLeast(goal, ratio float64) string { return target(goal, "×", ratio == 0 || ratio >= goal) }

func target(goal float64, unit string, met bool) string {
	switch {
	case goal == 0:
		return ""
	case met:
		return fmt.Sprint(goal, unit)
	}
	return fmt.Sprint(goal, unit, " (missed)")
}
