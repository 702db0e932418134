package graph_test

import (
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"math"
	"testing"

	"github.com/chewxy/hm"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// userOp is an op from outside gorgonia, without a derivative rule.
type userOp struct {
	name string
	do   func(G.Value) (G.Value, error)
}

func (userOp) Arity() int    { return 1 }
func (userOp) Type() hm.Type { return hm.NewFnType(hm.TypeVariable('a'), hm.TypeVariable('a')) }
func (userOp) InferShape(in ...G.DimSizer) (tensor.Shape, error) {
	return in[0].(tensor.Shape).Clone(), nil
}
func (op userOp) Do(in ...G.Value) (G.Value, error) { return op.do(in[0]) }
func (userOp) ReturnsPtr() bool                     { return true }
func (userOp) CallsExtern() bool                    { return false }
func (userOp) OverwritesInput() int                 { return 0 }
func (op userOp) WriteHash(h hash.Hash)             { fmt.Fprint(h, op.name) }
func (op userOp) String() string                    { return op.name }

func (op userOp) Hashcode() uint32 {
	h := fnv.New32a()
	op.WriteHash(h)
	return h.Sum32()
}

// userPower overwrites its operand with a power of it. Its derivative uses the next lower power.
type userPower struct {
	userOp
	exponent float64
}

func newUserPower(exponent float64) userPower {
	return userPower{userOp{fmt.Sprint("power ", exponent), func(v G.Value) (G.Value, error) {
		if v.Dtype() == tensor.Float32 {
			return v.(tensor.Tensor).Apply(func(x float32) float32 { return float32(math.Pow(float64(x), exponent)) }, tensor.UseUnsafe())
		}
		return v.(tensor.Tensor).Apply(func(x float64) float64 { return math.Pow(x, exponent) }, tensor.UseUnsafe())
	}}, exponent}
}

func (userPower) DiffWRT(int) []bool { return []bool{true} }

func (op userPower) SymDiff(in G.Nodes, _, grad *G.Node) (G.Nodes, error) {
	factor := G.NewConstant(op.exponent)
	if grad.Dtype() == tensor.Float32 {
		factor = G.NewConstant(float32(op.exponent))
	}
	term, err := G.HadamardProd(grad, G.Must(G.Mul(factor, G.Must(G.ApplyOp(newUserPower(op.exponent-1), in[0])))))
	return G.Nodes{term}, err
}

func TestUserOpsOfOneTypeRunBetweenCompiledParts(t *testing.T) {
	eachGrad(t, func(t *testing.T, grad func(*G.Node, ...*G.Node)) {
		for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
			x := variable(G.NewGraph(), dtype, "x", []float64{1, 2, 3}, 3, 1)
			y := G.Must(G.Sub(G.Must(G.ApplyOp(newUserPower(4), G.Must(G.Neg(x)))), G.Must(G.ApplyOp(newUserPower(3), x))))
			cost := sumOf(y, nil)
			grad(cost, x)
			run(t, x.Graph())
			require.Equal(t, []float64{1, 2, 3}, values(t, x.Value()), "the op overwrites only a copy")
			require.Equal(t, []float64{0, 8, 54}, values(t, y.Value()), "x⁴ − x³")
			require.Equal(t, []float64{1, 20, 81}, gradient(t, x), "4x³ − 3x²")
			requireRightGradients(t, cost, x)

			slopes := sumOf(x.Deriv(), nil)
			requireRightGradients(t, slopes, x)
			_, err := graph.Grad(slopes, x)
			require.NoError(t, err)
			run(t, x.Graph())
			require.Equal(t, []float64{6, 36, 90}, gradient(t, x), "12x² − 6x")
		}
	})
}

func TestAFailingUserOpFailsThatRunOnly(t *testing.T) {
	for want, fail := range map[string]func() (G.Value, error){
		"out of luck":        func() (G.Value, error) { return nil, errors.New("out of luck") },
		"panicked: no way":   func() (G.Value, error) { panic("no way") },
		"there is no value":  func() (G.Value, error) { return nil, nil },
		"returned shape (3)": func() (G.Value, error) { return tensor.New(tensor.WithBacking(make([]float64, 3))), nil },
	} {
		x, failing := vector(G.NewGraph(), "x", 1, 2), true
		y := G.Must(G.ApplyOp(userOp{"moody", func(v G.Value) (G.Value, error) {
			if failing {
				return fail()
			}
			return v, nil
		}}, x))
		m, err := graph.NewMachine(x.Graph())
		require.NoError(t, err)
		err = m.RunAll()
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "graph_test.user(x) of shape (2)")
		failing = false
		require.NoError(t, m.RunAll())
		require.Equal(t, []float64{1, 2}, values(t, y.Value()))
	}
}

func TestAUserOpWithoutARuleIsRefusedOnlyOnTheGradientsPath(t *testing.T) {
	g := G.NewGraph()
	x, w := vector(g, "x", 1, 2), vector(g, "w", 3, 4)
	cost := sumOf(G.HadamardProd(w, G.Must(G.ApplyOp(newUserPower(2).userOp, x))))
	_, err := graph.Grad(cost, x)
	require.ErrorContains(t, err, "the op graph_test.userOp has no derivative rule")
	_, err = graph.Grad(cost, w)
	require.NoError(t, err)
	run(t, g)
	require.Equal(t, []float64{1, 4}, gradient(t, w))
}

func TestCheckFindsAUserOpsWrongRule(t *testing.T) {
	for _, dtype := range []tensor.Dtype{tensor.Float32, tensor.Float64} {
		x := variable(G.NewGraph(), dtype, "x", []float64{0.5, 1.1, 2}, 3)
		report, err := graph.Check(t.Context(), sumOf(G.ApplyOp(userPower{newUserPower(3).userOp, 3.02}, x)))
		require.NoError(t, err)
		require.False(t, report.OK(), "%v", report)
	}
}
