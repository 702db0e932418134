package derivation

import "fmt"

func zeros(rows, cols int) [][]float64 {
	matrix := make([][]float64, rows)
	for i := range matrix {
		matrix[i] = make([]float64, cols)
	}
	return matrix
}

func checkLength(name string, values []float64, want int, of string) error {
	if len(values) != want {
		return fmt.Errorf("%s has %d values, but the number of %s is %d", name, len(values), of, want)
	}
	return nil
}

// checkMatrix checks the weights of a layer, whose thresholds say how many units it has.
func checkMatrix(name string, weights [][]float64, inputs, units int) error {
	switch {
	case inputs == 0:
		return fmt.Errorf("%s is empty, but a layer needs at least 1 input", name)
	case units == 0:
		return fmt.Errorf("%s has no thresholds or biases to go with it, but a layer needs one for each unit", name)
	case len(weights) != inputs:
		return fmt.Errorf("%s has %d rows, but the number of units before it is %d", name, len(weights), inputs)
	}
	for i, row := range weights {
		if err := checkLength(name, row, units, "thresholds or biases"); err != nil {
			return fmt.Errorf("row %d of %w", i+1, err)
		}
	}
	return nil
}

func inSample(k int, err error) error { return fmt.Errorf("sample %d: %w", k+1, err) }
