package translate

import (
	"fmt"
	"hash"
	"math/rand/v2"
	"sync/atomic"

	"github.com/chewxy/hm"
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

func init() {
	register(map[string]rule{
		"dropoutOp":     {forward: func(s site, args []*ir.Node) *ir.Node { return s.Map(ir.Mul, args[0], mask(s, nil)) }},
		"dropoutDiffOp": gradientOfSecondOperand,
		"maskOp":        {forward: mask},
	})
}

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
	return s.draw(func(numbers []float64, source *rand.Rand) { fillMask(numbers, source, rate) })
}

// fillMask makes each number 0 with probability rate, and otherwise such that the mean is 1.
func fillMask(numbers []float64, source *rand.Rand, rate float64) {
	threshold, outcomes := uint64(rate*(1<<32)), [2]float64{1 / (1 - rate), 0}
	var bits uint64
	for i := range numbers {
		if bits >>= 32; i%2 == 0 {
			bits = source.Uint64()
		}
		numbers[i] = outcomes[(uint64(uint32(bits))-threshold)>>63] // a branch would often be mispredicted
	}
}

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
	fillMask(numbers, op.stream.generator(op.identity), rate)
	op.stream.Run++
	result := NewValue(gorgonia.NodeFromAny(gorgonia.NewGraph(), x))
	return result, Fill(result, numbers)
}
