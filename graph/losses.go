package graph

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// Term is a number that training reports under a name.
type Term struct {
	Name   string
	Value  *gorgonia.Node
	IsLoss bool // it is added to the loss
}

// AddLoss adds a term, such as a KL divergence or a penalty, to the loss that package train minimises, and has it
// reported under its name. Any layer may call it. The term is one number; those of one name add up.
func (b *Builder) AddLoss(name string, term *gorgonia.Node) { b.addTerm(Term{name, term, true}) }

// AddMetric is [Builder.AddLoss] for a number that is only reported, such as the accuracy of the batch.
func (b *Builder) AddMetric(name string, value *gorgonia.Node) { b.addTerm(Term{name, value, false}) }

// Terms lists what AddLoss and AddMetric have been given so far.
func (b *Builder) Terms() []Term { return slices.Clone(b.terms) }

func (b *Builder) addTerm(t Term) {
	b.Try(func() *gorgonia.Node {
		if t.Value.DataSize() != 1 || !translate.IsFloat(t.Value.Dtype()) {
			return b.Failf("%q must be one float, but it is %s: take its mean with b.Mean", t.Name, translate.Describe(t.Value))
		}
		t.Value = b.Reshape(t.Value)
		switch i := slices.IndexFunc(b.terms, func(other Term) bool { return other.Name == t.Name }); {
		case i < 0:
			b.terms = append(b.terms, t)
		case b.terms[i].IsLoss != t.IsLoss:
			return b.Failf("%q names both a loss and a metric", t.Name)
		default:
			b.terms[i].Value = b.Add(b.terms[i].Value, t.Value)
		}
		return t.Value
	}, t.Value)
}
