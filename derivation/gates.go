package derivation

// Gate is a logic function of two inputs that are 0 or 1, made of neurons with the step function.
type Gate struct {
	Name   string   `json:"name"`
	Hidden []Neuron `json:"hidden,omitempty"` // none if one line separates the classes
	Output Neuron   `json:"output"`           // reads the hidden neurons, or else the inputs
}

// Gates returns AND, OR, NOT x₁ and XOR with the book's weights.
func Gates() []Gate {
	return []Gate{
		{Name: "AND", Output: Neuron{W: []float64{1, 1}, Theta: 2}},
		{Name: "OR", Output: Neuron{W: []float64{1, 1}, Theta: 0.5}},
		{Name: "NOT x1", Output: Neuron{W: []float64{-0.6, 0}, Theta: -0.5}},
		{
			Name:   "XOR",
			Hidden: []Neuron{{W: []float64{1, -1}, Theta: 0.5}, {W: []float64{-1, 1}, Theta: 0.5}},
			Output: Neuron{W: []float64{1, 1}, Theta: 0.5},
		},
	}
}

// GateRow is one row of a truth table.
type GateRow struct {
	X      []float64 `json:"x"`
	Hidden []float64 `json:"hidden,omitempty"` // the hidden neurons' outputs
	Net    float64   `json:"net"`              // Σ w x − θ of the output neuron
	Y      float64   `json:"y"`
}

// Table returns the rows for the inputs 00, 01, 10 and 11.
func (g Gate) Table() (rows []GateRow, err error) {
	for _, x := range [][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}} {
		row, err := g.row(x...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (g Gate) row(x ...float64) (row GateRow, err error) {
	row.X = x
	for _, neuron := range g.Hidden {
		h, err := neuron.Output(row.X, Step)
		if err != nil {
			return row, err
		}
		row.Hidden = append(row.Hidden, h)
		x = row.Hidden
	}
	row.Net, err = g.Output.Net(x)
	row.Y = Step(row.Net)
	return row, err
}

func bookGate(index int, x1, x2 float64) float64 {
	row, _ := Gates()[index].row(x1, x2) // the book's gates have the right sizes
	return row.Y
}

// And is x₁ ∧ x₂, for inputs that are 0 or 1.
func And(x1, x2 float64) float64 { return bookGate(0, x1, x2) }

// Or is x₁ ∨ x₂.
func Or(x1, x2 float64) float64 { return bookGate(1, x1, x2) }

// Not is ¬x₁. The book gives it a second input, with weight 0.
func Not(x1, x2 float64) float64 { return bookGate(2, x1, x2) }

// Xor is x₁ ⊕ x₂. No line separates its classes, so it takes two layers.
func Xor(x1, x2 float64) float64 { return bookGate(3, x1, x2) }
