package derivation

// And is x₁ ∧ x₂, for inputs that are 0 or 1.
func And(x1, x2 float64) float64 { return Step(Neuron{W: []float64{1, 1}, Theta: 2}.net(x1, x2)) }

// Or is x₁ ∨ x₂.
func Or(x1, x2 float64) float64 { return Step(Neuron{W: []float64{1, 1}, Theta: 0.5}.net(x1, x2)) }

// Not is ¬x₁. The book gives it a second input, with weight 0.
func Not(x1, x2 float64) float64 { return Step(Neuron{W: []float64{-0.6, 0}, Theta: -0.5}.net(x1, x2)) }

// Xor is x₁ ⊕ x₂. No line separates its classes, so it takes two layers.
func Xor(x1, x2 float64) float64 {
	h1 := Step(Neuron{W: []float64{1, -1}, Theta: 0.5}.net(x1, x2))
	h2 := Step(Neuron{W: []float64{-1, 1}, Theta: 0.5}.net(x1, x2))
	return Or(h1, h2)
}
