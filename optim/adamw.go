package optim

import (
	"github.com/xigua-nn/xigua/graph"
	"gorgonia.org/gorgonia"
)

// AdamW is [Adam] with Loshchilov and Hutter's weight decay: each step first multiplies every
// parameter by 1 − Rate·Decay.
type AdamW struct {
	Rate         float64 // default 0.001
	Decay        float64 // default 0.01
	Beta1, Beta2 float64 // default 0.9 and 0.999
	Epsilon      float64 // default 1e-8
}

func (o AdamW) adam() Adam { return Adam{o.Rate, o.Beta1, o.Beta2, o.Epsilon} }

// LearningRate implements [Optimizer].
func (o AdamW) LearningRate() float64 { return o.adam().LearningRate() }

// Step implements [Optimizer].
func (o AdamW) Step(b *graph.Builder, rate *gorgonia.Node, params, grads gorgonia.Nodes) gorgonia.Nodes {
	defer b.Scope(o)()
	keep := b.Sub(b.Const(1), b.Scale(setting(b, "AdamW's Decay", o.Decay, 0.01, unlimited), rate))
	decayed := make(gorgonia.Nodes, len(params))
	for i, w := range params {
		decayed[i] = b.Mul(keep, w)
	}
	return o.adam().stepFrom(b, rate, params, grads, decayed)
}
