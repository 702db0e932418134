package book

import (
	"fmt"
	"strconv"
	"strings"
)

// notation is how one of the books writes a step. Layers and units count from 0, and layer −1 is the input.
type notation struct {
	book, legend                      string
	outputs, cost, terms, updates     string // the formulas
	net, output, term, offset, target func(layer, unit int) string
	weight                            func(layer, from, unit int) string
}

func hanAndKamber(sizes []int) notation {
	starts, groups := []int{1}, []string{}
	for n, size := range sizes {
		starts = append(starts, starts[n]+size)
		group := strconv.Itoa(starts[n])
		if size > 1 {
			group += fmt.Sprint(" to ", starts[n+1]-1)
		}
		groups = append(groups, group)
	}
	numbered := func(letter string) func(layer, unit int) string {
		return func(layer, unit int) string { return letter + subscript(starts[layer+1]+unit) }
	}
	return notation{
		book:    "Han and Kamber",
		legend:  "θ is a bias, which is added. Units by layer, inputs first: " + strings.Join(groups, "; ") + ".",
		outputs: "I_j = Σ_i w_ij O_i + θ_j and O_j = f(I_j)",
		cost:    "E = ½ Σ_j (O_j − T_j)²",
		terms:   "Err_j = O_j (1 − O_j)(T_j − O_j) at the output, and O_j (1 − O_j) Σ_k Err_k w_jk inside;\n  the graph's is −∂E/∂I_j",
		updates: "Δw_ij = η Err_j O_i and Δθ_j = η Err_j",
		net:     numbered("I"), output: numbered("O"), term: numbered("Err"), offset: numbered("θ"), target: numbered("T"),
		weight: func(layer, from, unit int) string { return "w" + subscript(starts[layer]+from, starts[layer+1]+unit) },
	}
}

func zhou(sizes []int) notation {
	last := len(sizes) - 2
	symbol := func(hidden, output string, layer int, units ...int) string {
		switch {
		case layer < 0:
			return "x" + subscript(units...)
		case layer == last:
			return output + subscript(units...)
		case last == 1:
			return hidden + subscript(units...)
		}
		return fmt.Sprintf("%s%s[%d]", hidden, subscript(units...), layer+1)
	}
	lettered := func(hidden, output string) func(layer, unit int) string {
		return func(layer, unit int) string { return symbol(hidden, output, layer, unit+1) }
	}
	n := notation{
		book:    "Zhou",
		legend:  "γ and θ are thresholds, which are subtracted.",
		outputs: "α_h = Σ_i υ_ih x_i and b_h = f(α_h − γ_h); β_j = Σ_h ω_hj b_h and ŷ_j = f(β_j − θ_j) (5.3)",
		cost:    "E = ½ Σ_j (ŷ_j − y_j)² (5.4)",
		terms:   "g_j = ŷ_j (1 − ŷ_j)(y_j − ŷ_j) (5.10) and e_h = b_h (1 − b_h) Σ_j g_j ω_hj (5.15);\n  the graph's are −∂E/∂β_j and −∂E/∂α_h",
		updates: "Δω_hj = η g_j b_h, Δθ_j = −η g_j, Δυ_ih = η e_h x_i and Δγ_h = −η e_h (5.11 to 5.14)",
		net:     lettered("α", "β"), output: lettered("b", "ŷ"), term: lettered("e", "g"), offset: lettered("γ", "θ"), target: lettered("", "y"),
		weight: func(layer, from, unit int) string { return symbol("υ", "ω", layer, from+1, unit+1) },
	}
	if last == 0 {
		n.legend += " There is no hidden layer, so x stands for b."
	} else if last > 1 {
		n.legend += " [n] marks hidden layer n.\nBetween two hidden layers, the b before stand for x, and the e and υ after for g and ω."
	}
	return n
}

// subscript writes w14, but w1,14.
func subscript(indices ...int) string {
	var texts []string
	separator := ""
	for _, index := range indices {
		if texts = append(texts, strconv.Itoa(index)); index > 9 {
			separator = ","
		}
	}
	return strings.Join(texts, separator)
}
