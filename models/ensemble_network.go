package models

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"github.com/xigua-nn/xigua/train"
	"gorgonia.org/gorgonia"
)

// Member is one network of an ensemble. Its parameters are named as in [MLPNetwork], after a prefix
// such as member1.
type Member struct {
	Hidden     []int      `json:"hidden,omitempty"`
	Activation Activation `json:"activation,omitempty"`
	// Ramps says that its first layer also reads the ramps, through the weights ramps.weight.
	Ramps bool `json:"ramps,omitempty"`
	// Gated says that it first multiplies each input by a factor that it has learned, through gate.
	Gated bool `json:"gated,omitempty"`
	// Share is its part in the mean of the members' probabilities or quantities.
	Share float64 `json:"share"`
}

func describeMembers(members []Member) string {
	var parts []string
	for _, v := range allVariants {
		count := 0
		for _, m := range members {
			if m.Activation == v.Activation && m.Gated == v.Gated {
				count++
			}
		}
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", v.name))
		}
	}
	return fmt.Sprintf("ensemble of %d networks (%s)", len(members), strings.Join(parts, ", "))
}

func memberPrefix(i int) string { return fmt.Sprint("member", i+1, ".") }

// declareMember declares one member alone, for training on so many rows.
func declareMember(m *Model, v variant, rows int) train.Network {
	n := withLoss(m, train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		var ramps *gorgonia.Node
		if v.Ramps {
			ramps = centredRamps(b, x, m.Architecture.Edges)
		}
		return memberOutputs(b, "", m, v, x, ramps)
	}})
	if m.classifies() {
		n.Loss = layers.WithLabelSmoothing(n.Loss, smoothingFor(rows))
	}
	if a := m.Architecture; a.LogCeilings != nil {
		n.Loss, n.Activate = a.tweedieLoss, a.inverseLink
	}
	return n
}

// declareEnsemble declares the mean of the members, for predicting.
func declareEnsemble(m *Model) (train.Network, error) {
	a := m.Architecture
	return train.Network{Forward: func(b *graph.Builder, x *gorgonia.Node) *gorgonia.Node {
		ramps, mean := map[bool]*gorgonia.Node{}, b.Const(0)
		if slices.ContainsFunc(a.Members, func(member Member) bool { return member.Ramps }) {
			ramps[true] = centredRamps(b, x, a.Edges)
		}
		for i, member := range a.Members {
			y := memberOutputs(b, memberPrefix(i), m, variant{Member: member}, x, ramps[member.Ramps])
			if m.Target.Task == data.Classify {
				y = layers.Softmax(b, y)
			}
			if a.LogCeilings != nil {
				y = a.inverseLink(b, y)
			}
			mean = b.Add(mean, b.Scale(member.Share, y))
		}
		return mean
	}}, checkMembers(a)
}

func checkMembers(a Architecture) error {
	total := 0.0
	for _, member := range a.Members {
		if total += member.Share; len(member.Hidden) > 0 && activations[member.Activation] == nil || member.Share < 0 {
			return fmt.Errorf("a member cannot have the activation %q and a share of %v", member.Activation, member.Share)
		}
	}
	if math.Abs(total-1) > 1e-6 {
		return errors.New("an ensemble needs members whose shares add up to 1")
	}
	return nil
}

func centredRamps(b *graph.Builder, x *gorgonia.Node, edges [][]float64) *gorgonia.Node {
	return b.Scale(rampGain, b.Sub(layers.Ramps(b, x, edges), b.Const(0.5)))
}

// memberOutputs declares a member's logits or quantities. ramps is nil for a smooth member.
func memberOutputs(b *graph.Builder, prefix string, m *Model, v variant, x, ramps *gorgonia.Node) *gorgonia.Node {
	biases := layers.Uniform(-0.3, 0.3) // so that the units do not all bend at the mean
	if v.Gated {
		x = b.Mul(x, b.Add(b.Const(1), b.Scale(gateGain, b.Param(prefix+"gate", nil, m.Inputs.Width()))))
	}
	for i, units := range v.Hidden {
		x = layers.DenseFrom(b, fmt.Sprint(prefix, "hidden", i+1), x, units, v.init, biases)
		if i == 0 && ramps != nil {
			x = b.Add(x, b.MatMul(ramps, b.Param(prefix+"ramps.weight", v.init, ramps.Shape()[1], units)))
		}
		x = layers.Dropout(b, activations[v.Activation](b, x), v.dropout)
	}
	return layers.DenseFrom(b, prefix+outputLayer, x, m.outputs(), v.init, nil)
}
