package book

import (
	"fmt"
	"strings"
)

// sheet writes the lines of a [Step].
type sheet struct {
	Exercise
	notation
	step               *Step
	byFormula, byGraph worked
	last               int // layer
}

func newStep(e Exercise, byFormula, byGraph worked) *Step {
	sizes, symbols := e.sizes(), hanAndKamber
	if e.Layers[0].Thresholds != nil {
		symbols = zhou
	}
	s := sheet{Exercise: e, notation: symbols(sizes), byFormula: byFormula, byGraph: byGraph, last: len(e.Layers) - 1}
	s.step = &Step{Book: s.book, Sizes: sizes, headings: map[int]string{}}
	s.writePreface()

	s.heading("Net inputs and outputs: " + s.outputs)
	for n := range e.Layers {
		s.writeOutputs(n)
	}
	s.heading("Error: " + s.cost)
	var squares []string
	for j, y := range e.Y {
		squares = append(squares, fmt.Sprintf("(%s − %s)²", operand(s.value(Output, s.last, j)), operand(y)))
	}
	s.addError(ErrorBefore, "½ × "+bracketed(squares))
	s.heading("Error terms, with the weights from before the step:\n  " + s.terms)
	for n := s.last; n >= 0; n-- {
		s.writeErrorTerms(n)
	}
	s.heading("Updates: " + s.updates)
	for n := s.last; n >= 0; n-- {
		s.writeUpdates(n)
	}
	s.heading("New values: v ← v + Δv")
	for n := s.last; n >= 0; n-- {
		s.writeNewValues(n)
	}
	s.heading("Error after the step")
	s.addError(ErrorAfter, "was "+tenDigits(s.value(ErrorBefore, s.last, 0)))
	return s.step
}

func (s sheet) writePreface() {
	given := []string{fmt.Sprint("η = ", s.Rate)}
	for i, x := range s.X {
		given = append(given, fmt.Sprint(s.output(-1, i), " = ", x))
	}
	for j, y := range s.Y {
		given = append(given, fmt.Sprint(s.target(s.last, j), " = ", y))
	}
	s.step.preface = fmt.Sprintf("One BP step of a %s network with f(z) = 1/(1 + e^−z), in the symbols of %s.\n%s\n%s",
		dashed(s.step.Sizes), s.book, s.legend, strings.Join(given, ", "))
}

func (s sheet) writeOutputs(n int) {
	layer := s.Layers[n]
	for j := range layer.Weights[0] {
		var terms []string
		for i, row := range layer.Weights {
			terms = append(terms, product(row[j], s.input(n, i)))
		}
		argument := fmt.Sprintf("%.6g", s.value(NetInput, n, j))
		if layer.Thresholds != nil {
			argument += " − " + operand(layer.Thresholds[j])
		} else {
			terms = append(terms, operand(layer.Biases[j]))
		}
		s.add(s.net(n, j), NetInput, n, -1, j, strings.Join(terms, " + "))
		s.add(s.output(n, j), Output, n, -1, j, "f("+argument+")")
	}
}

func (s sheet) writeErrorTerms(n int) {
	for j, o := range s.byFormula[place{Output, n}] {
		var terms []string
		if n == s.last {
			terms = append(terms, fmt.Sprintf("(%s − %s)", operand(s.Y[j]), operand(o)))
		} else {
			for k, w := range s.Layers[n+1].Weights[j] {
				terms = append(terms, product(s.value(ErrorTerm, n+1, k), w))
			}
		}
		s.add(s.term(n, j), ErrorTerm, n, -1, j, fmt.Sprintf("%[1]s × (1 − %[1]s) × %s", operand(o), bracketed(terms)))
	}
}

func (s sheet) writeUpdates(n int) {
	for i, row := range s.Layers[n].Weights {
		for j := range row {
			s.add("Δ"+s.weight(n, i, j), WeightUpdate, n, i, j, product(s.Rate, s.value(ErrorTerm, n, j), s.input(n, i)))
		}
	}
	_, offsets, sign := s.Layers[n].offsets()
	for j := range offsets {
		s.add("Δ"+s.offset(n, j), OffsetUpdate, n, -1, j, product(sign*s.Rate, s.value(ErrorTerm, n, j)))
	}
}

func (s sheet) writeNewValues(n int) {
	for i, row := range s.Layers[n].Weights {
		for j, w := range row {
			s.add(s.weight(n, i, j), NewWeight, n, i, j, operand(w)+" + "+operand(s.value(WeightUpdate, n, i*len(row)+j)))
		}
	}
	_, offsets, _ := s.Layers[n].offsets()
	for j, offset := range offsets {
		s.add(s.offset(n, j), NewOffset, n, -1, j, operand(offset)+" + "+operand(s.value(OffsetUpdate, n, j)))
	}
}

func (s sheet) heading(text string) { s.step.headings[len(s.step.Lines)] = text }

func (s sheet) value(q Quantity, layer, index int) float64 {
	return s.byFormula[place{q, layer}][index]
}

// input is what a layer gets from unit i of the one before.
func (s sheet) input(layer, i int) float64 {
	if layer == 0 {
		return s.X[i]
	}
	return s.value(Output, layer-1, i)
}

// add writes the line of a unit, for which from is −1, or of a weight.
func (s sheet) add(symbol string, q Quantity, layer, from, unit int, working string) {
	index := max(from, 0)*s.step.Sizes[layer+1] + unit
	s.step.Lines = append(s.step.Lines, Line{
		Symbol: symbol, Quantity: q, Layer: layer + 1, Unit: unit + 1, From: from + 1,
		ByFormula: s.value(q, layer, index), ByGraph: s.byGraph[place{q, layer}][index], Working: working,
	})
}

func (s sheet) addError(q Quantity, working string) {
	s.step.Lines = append(s.step.Lines, Line{
		Symbol: "E", Quantity: q, ByFormula: s.value(q, s.last, 0), ByGraph: s.byGraph[place{q, s.last}][0], Working: working,
	})
}

func operand(x float64) string {
	if x < 0 {
		return fmt.Sprintf("(%.6g)", x)
	}
	return fmt.Sprintf("%.6g", max(x, 0)) // not −0
}

func product(factors ...float64) string {
	var texts []string
	for _, x := range factors {
		texts = append(texts, operand(x))
	}
	return strings.Join(texts, " × ")
}

func bracketed(terms []string) string {
	if len(terms) == 1 {
		return terms[0]
	}
	return "(" + strings.Join(terms, " + ") + ")"
}
