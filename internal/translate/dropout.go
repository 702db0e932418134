package translate

import (
	"fmt"
	"hash"
	"sync/atomic"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func dropout(s site, args []*ir.Node) *ir.Node { return s.Map(ir.Mul, args[0], mask(s, nil)) }

// mask is what dropout multiplies by.
func mask(s site, _ []*ir.Node) *ir.Node {
	rate := s.op.get("probability").(float64)
	if !(rate >= 0 && rate <= 1) {
		s.refuse("the dropout rate is %v, but it must be from 0 to 1", rate)
	}
	switch {
	case !s.watch(s.op.flag("isTraining")) || rate == 0:
		return s.Const(1, s.shape...)
	case rate == 1:
		return s.Const(0, s.shape...)
	}
	kept := s.Map(ir.LessEq, s.Const(keptFrom(rate)), s.draw(ir.Noise))
	return s.Map(ir.Mul, kept, s.Const(1/(1-rate)))
}

// keptFrom is the least noise at which an element is kept, exact in either precision.
func keptFrom(rate float64) float64 { return float64(float32(1 + rate)) }

// DropoutMask declares a mask of x's shape, which is no other node's, for a rate below 1.
func DropoutMask(x *gorgonia.Node, rate float64) (*gorgonia.Node, error) {
	return gorgonia.ApplyOp(&maskOp{probability: rate, isTraining: true, identity: masksDeclared.Add(1)}, x)
}

var masksDeclared atomic.Int64

// maskOp takes only the shape of its operand. Its fields are named as those of gorgonia's dropout.
type maskOp struct {
	computed
	probability float64
	isTraining  bool
	identity    int64
	stream      Stream // for gorgonia's own machines
}

func (op *maskOp) SetTraining(training bool) error {
	op.isTraining = training
	return nil
}

func (op *maskOp) String() string { return fmt.Sprintf("dropoutMask(%v)", op.probability) }

func (op *maskOp) WriteHash(h hash.Hash) { fmt.Fprint(h, op, op.identity) }

func (op *maskOp) Hashcode() uint32 { return hashOf(op) }

func (*maskOp) Arity() int { return 1 }

func (*maskOp) Type() hm.Type { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }

func (*maskOp) InferShape(operands ...gorgonia.DimSizer) (tensor.Shape, error) {
	shape, _ := operands[0].(tensor.Shape)
	return shape.Clone(), nil
}

func (*maskOp) DiffWRT(int) []bool { return []bool{false} }

func (op *maskOp) Do(values ...gorgonia.Value) (gorgonia.Value, error) {
	x, rate := values[0], 0.0
	if op.isTraining {
		rate = op.probability
	}
	numbers := make([]float64, ir.Shape(x.Shape()).Size())
	for key, i := op.stream.key(op.identity), 0; i < len(numbers); i++ {
		if float64(ir.NoiseAt(key, i)) >= keptFrom(rate) {
			numbers[i] = 1 / (1 - rate)
		}
	}
	op.stream.Run++
	result := NewValue(gorgonia.NodeFromAny(gorgonia.NewGraph(), x))
	return result, Fill(result, numbers)
}
