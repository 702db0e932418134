package graph_test

import (
	"testing"

	"github.com/xigua-nn/xigua/graph"
	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// opTable declares each op. testdata/goldens.py has the same names, each with its meaning in
// PyTorch and the shapes that it is tried on. A number after a name is an axis.
var opTable = map[string]opDeclaration{
	"Neg": ofOne(G.Neg), "Abs": ofOne(G.Abs), "Sign": timesOperand(G.Sign), "Floor": timesOperand(G.Floor), "Ceil": timesOperand(G.Ceil),
	"Sin": ofOne(G.Sin), "Cos": ofOne(G.Cos), "Exp": ofOne(G.Exp), "Expm1": ofOne(G.Expm1),
	"Log": ofOne(G.Log), "Log1p": ofOne(G.Log1p), "Log2": ofOne(G.Log2),
	"Square": ofOne(G.Square), "Cube": ofOne(G.Cube), "Sqrt": ofOne(G.Sqrt), "Inverse": ofOne(G.Inverse), "InverseSqrt": ofOne(G.InverseSqrt),
	"Tanh": ofOne(G.Tanh), "Sigmoid": ofOne(G.Sigmoid), "Softplus": ofOne(G.Softplus), "Mish": ofOne(G.Mish), "Rectify": ofOne(G.Rectify),
	"LeakyRelu":         func(x G.Nodes) (*G.Node, error) { return G.LeakyRelu(x[0], 0.25) },
	"Iop":               func(x G.Nodes) (*G.Node, error) { return G.ApplyOp(G.Iop{}, x[0]) },
	"a node used twice": func(x G.Nodes) (*G.Node, error) { return G.Add(G.Must(G.HadamardProd(x[0], x[0])), x[0]) },
	"ConvType":          func(x G.Nodes) (*G.Node, error) { return G.ConvType(x[0], x[0].Dtype(), tensor.Float64) },

	"Add": ofTwo(G.Add), "Sub": ofTwo(G.Sub), "HadamardProd": ofTwo(G.HadamardProd), "HadamardDiv": ofTwo(G.HadamardDiv),
	"Div": ofTwo(G.Div), "Pow": ofTwo(G.Pow), "MinBetween": ofTwo(G.MinBetween), "MaxBetween": ofTwo(G.MaxBetween),
	"Lt": masked(G.Lt), "Lte": masked(G.Lte), "Gt": masked(G.Gt), "Gte": masked(G.Gte), "Eq": masked(G.Eq), "Ne": masked(G.Ne),
	"BinaryXent": func(x G.Nodes) (*G.Node, error) { return G.BinaryXent(G.Must(G.Sigmoid(x[0])), x[1]) },
	"NewAddOp":   external(G.NewAddOp), "NewSubOp": external(G.NewSubOp), "NewHadamardProdOp": external(G.NewHadamardProdOp),
	"Lt as truth values": func(x G.Nodes) (*G.Node, error) {
		return G.HadamardProd(x[0], G.Must(G.ConvType(G.Must(G.Lt(x[0], x[1], false)), tensor.Bool, x[0].Dtype())))
	},
	"OneHotVector": func(x G.Nodes) (*G.Node, error) { return G.HadamardProd(x[0], G.OneHotVector(2, 9, x[0].Dtype())) },
	"ReduceAdd":    func(x G.Nodes) (*G.Node, error) { return G.ReduceAdd(G.Nodes{x[0], x[1], x[0]}) },
	"ReduceMul":    func(x G.Nodes) (*G.Node, error) { return G.ReduceMul(G.Nodes{x[0], x[1], x[0]}) },

	"BroadcastAdd": byRow(G.BroadcastAdd), "BroadcastSub": byRow(G.BroadcastSub), "BroadcastPow": byRow(G.BroadcastPow),
	"BroadcastHadamardProd": byRow(G.BroadcastHadamardProd), "BroadcastHadamardDiv": byRow(G.BroadcastHadamardDiv),
	"BroadcastLt": maskedByRow(G.BroadcastLt), "BroadcastLte": maskedByRow(G.BroadcastLte), "BroadcastEq": maskedByRow(G.BroadcastEq),
	"BroadcastGt": maskedByRow(G.BroadcastGt), "BroadcastGte": maskedByRow(G.BroadcastGte), "BroadcastNe": maskedByRow(G.BroadcastNe),
	"Auto": func(x G.Nodes) (*G.Node, error) { return G.Auto(G.BroadcastHadamardProd, x[0], x[1]) },

	"Sum": along(G.Sum), "Sum 0": along(G.Sum, 0), "Sum 1": along(G.Sum, 1), "Sum 2": along(G.Sum, 2), "Sum 0 2": along(G.Sum, 0, 2),
	"Mean": along(G.Mean), "Mean 0": along(G.Mean, 0), "Mean 1": along(G.Mean, 1), "Mean 2": along(G.Mean, 2), "Mean 0 2": along(G.Mean, 0, 2),
	"Max": along(G.Max), "Max 0": along(G.Max, 0), "Max 1": along(G.Max, 1), "Max 2": along(G.Max, 2), "Max 0 2": along(G.Max, 0, 2),
	"SoftMax": along(G.SoftMax), "SoftMax 0": along(G.SoftMax, 0), "SoftMax 1": along(G.SoftMax, 1),
	"LogSoftMax": along(G.LogSoftMax), "LogSoftMax 0": along(G.LogSoftMax, 0), "LogSoftMax 1": along(G.LogSoftMax, 1),
	"Sparsemax": along(G.Sparsemax), "Sparsemax 0": along(G.Sparsemax, 0), "Sparsemax 1": along(G.Sparsemax, 1),
	"Norm 2": func(x G.Nodes) (*G.Node, error) { return G.Norm(x[0], 1, 2) },
	"Norm 3": func(x G.Nodes) (*G.Node, error) { return G.Norm(x[0], 0, 3) },
	"KeepDims": func(x G.Nodes) (*G.Node, error) {
		return G.KeepDims(x[0], false, func(n *G.Node) (*G.Node, error) { return G.Sum(n, 1) })
	},

	"Mul": ofTwo(G.Mul), "OuterProd": ofTwo(G.OuterProd),
	"BatchedMatMul":         func(x G.Nodes) (*G.Node, error) { return G.BatchedMatMul(x[0], x[1]) },
	"BatchedMatMul aT":      func(x G.Nodes) (*G.Node, error) { return G.BatchedMatMul(x[0], x[1], true, false) },
	"BatchedMatMul bT":      func(x G.Nodes) (*G.Node, error) { return G.BatchedMatMul(x[0], x[1], false, true) },
	"BatchedMatMul aT bT":   func(x G.Nodes) (*G.Node, error) { return G.BatchedMatMul(x[0], x[1], true, true) },
	"Tensordot":             func(x G.Nodes) (*G.Node, error) { return G.Tensordot([]int{1}, []int{0}, x[0], x[1]) },
	"Tensordot of two axes": func(x G.Nodes) (*G.Node, error) { return G.Tensordot([]int{2, 0}, []int{0, 1}, x[0], x[1]) },

	"Transpose": along(G.Transpose), "Transpose 2 0 1": along(G.Transpose, 2, 0, 1), "Transpose 0 3 1 2": along(G.Transpose, 0, 3, 1, 2),
	"Ravel": ofOne(G.Ravel), "ByIndices 0": gathered(0), "ByIndices 1": gathered(1),
	"Slice a range": sliced(G.S(1, 3)), "Slice an index": sliced(G.S(2)), "Slice columns": sliced(nil, G.S(1, 9)),
	"Slice with a step": sliced(nil, G.S(0, 6, 2)), "Slice two axes": sliced(G.S(1), G.S(2, 4)),
	"Reshape": func(x G.Nodes) (*G.Node, error) { return G.Reshape(x[0], tensor.Shape{-1, 3}) },
	"SizeOf":  func(x G.Nodes) (*G.Node, error) { return G.Mul(x[0], G.Must(G.SizeOf(1, x[0]))) },
	"At":      func(x G.Nodes) (*G.Node, error) { return G.Mul(x[0], G.Must(G.At(x[0], 1, 2))) },
	// Gorgonia gives DiagFlat a type that its own Sum cannot take.
	"DiagFlat": func(x G.Nodes) (*G.Node, error) {
		return graph.Slice(G.Must(G.DiagFlat(x[0])), G.S(1, x[0].DataSize()))
	},
	"Concat 0": func(x G.Nodes) (*G.Node, error) { return G.Concat(0, x[0], x[1], x[0]) },
	"Concat 1": func(x G.Nodes) (*G.Node, error) { return G.Concat(1, x...) },
	"Unconcat": func(x G.Nodes) (*G.Node, error) {
		halves, err := G.Unconcat(x[0], 1, 2)
		if err != nil {
			return nil, err
		}
		return G.HadamardProd(halves[0], halves[1])
	},

	"Im2Col": func(x G.Nodes) (*G.Node, error) {
		return G.Im2Col(x[0], []int{2, 3}, []int{0, 1}, []int{1, 1}, []int{1, 1})
	},
	"Conv2d":                               convolved([]int{0, 0}, []int{1, 1}, []int{1, 1}),
	"Conv2d padded, strided and dilated":   convolved([]int{1, 2}, []int{2, 1}, []int{1, 2}),
	"Conv1d":                               func(x G.Nodes) (*G.Node, error) { return G.Conv1d(x[0], x[1], 3, 1, 2, 1) },
	"MaxPool1D":                            func(x G.Nodes) (*G.Node, error) { return G.MaxPool1D(x[0], 3, 1, 2) },
	"MaxPool2D":                            pooled(G.MaxPool2D, []int{2, 2}, []int{0, 0}, []int{2, 2}),
	"MaxPool2D padded and overlapping":     pooled(G.MaxPool2D, []int{3, 2}, []int{1, 0}, []int{2, 1}),
	"AveragePool2D":                        pooled(G.AveragePool2D, []int{2, 2}, []int{0, 0}, []int{2, 2}),
	"AveragePool2D padded and overlapping": pooled(G.AveragePool2D, []int{3, 2}, []int{1, 0}, []int{2, 1}),
	"GlobalAveragePool2D":                  ofOne(G.GlobalAveragePool2D),
	"Upsample2D":                           func(x G.Nodes) (*G.Node, error) { return G.Upsample2D(x[0], 2) },

	"BatchNorm": func(x G.Nodes) (*G.Node, error) {
		out, _, _, _, err := G.BatchNorm(x[0], x[1], x[2], 0.1, 0.01)
		return out, err
	},
	"GroupNorm":          func(x G.Nodes) (*G.Node, error) { return G.GroupNorm(x[0], x[1], x[2], 2, x[0].Shape()[1], 0.01) },
	"Dropout of nothing": func(x G.Nodes) (*G.Node, error) { return G.Dropout(x[0], 0) },
	"CTCLoss mean":       transcribed(G.ReductionMean), "CTCLoss sum": transcribed(G.ReductionSum),

	"graph.Fresh":              timesOperand(graph.Fresh),
	"graph.StopGradient":       timesOperand(graph.StopGradient),
	"graph.LogSumExp":          func(x G.Nodes) (*G.Node, error) { return graph.LogSumExp(x[0], -1) },
	"graph.Slice":              func(x G.Nodes) (*G.Node, error) { return graph.Slice(x[0], G.S(1), G.S(0, 5, 2)) },
	"graph.AveragePool1D":      func(x G.Nodes) (*G.Node, error) { return graph.AveragePool1D(x[0], 3, 1, 2) },
	"graph.Dropout of nothing": func(x G.Nodes) (*G.Node, error) { return graph.Dropout(x[0], 0) },
	"graph.Constant": func(x G.Nodes) (*G.Node, error) {
		value := variable(G.NewGraph(), x[0].Dtype(), "value", []float64{0.75}).Value()
		return G.Mul(x[0], G.Must(graph.Constant(x[0].Graph(), value)))
	},
}

// beyondGorgoniaGrad lists the ops for which gorgonia.Grad fails, or NewMachine refuses its result,
// with words of the error.
var beyondGorgoniaGrad = map[string]string{
	"Log2": "log2", "InverseSqrt": "invSqrt", "OuterProd": "outer", "At": "takes at(a)",

	// gorgonia.Grad itself panics on these.
	"DiagFlat": outOfRange, "Iop": outOfRange, "GlobalAveragePool2D": outOfRange,
	"NewAddOp": outOfRange, "NewSubOp": outOfRange, "NewHadamardProdOp": outOfRange,
}

const outOfRange = "index out of range"

// kindsTestedElsewhere are the ops that PyTorch cannot give numbers for, each with its test.
var kindsTestedElsewhere = map[string]func(*testing.T){
	"randomOp":     TestRandomNodesFollowTheirDistributions,
	"stabilisedOp": TestGorgoniasMachinesStayStable,
	"yoloOp":       TestYOLORunsThroughItsOwnKernel,
}

type opDeclaration func(x G.Nodes) (*G.Node, error)

func ofOne(f func(*G.Node) (*G.Node, error)) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return f(x[0]) }
}

func ofTwo(f func(a, b *G.Node) (*G.Node, error)) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return f(x[0], x[1]) }
}

func along(f func(*G.Node, ...int) (*G.Node, error), axes ...int) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return f(x[0], append([]int(nil), axes...)...) }
}

// timesOperand multiplies by an op that has no gradient, so that there is one to check.
func timesOperand(f func(*G.Node) (*G.Node, error)) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return G.HadamardProd(x[0], G.Must(f(x[0]))) }
}

// masked is timesOperand for a comparison.
func masked(f func(a, b *G.Node, same bool) (*G.Node, error)) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return G.HadamardProd(x[0], G.Must(f(x[0], x[1], true))) }
}

func byRow(f func(a, b *G.Node, left, right []byte) (*G.Node, error)) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return f(x[0], x[1], nil, []byte{0}) }
}

func maskedByRow(f func(a, b *G.Node, same bool, left, right []byte) (*G.Node, error)) opDeclaration {
	return masked(func(a, b *G.Node, same bool) (*G.Node, error) { return f(a, b, same, nil, []byte{0}) })
}

func external(op func(a, b *G.Node, context G.ExecutionContext) *G.ExternalOp) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return G.ApplyOp(op(x[0], x[1], G.ExecutionContext{}), x...) }
}

func sliced(parts ...tensor.Slice) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return G.Slice(x[0], parts...) }
}

func wholeNumbers(g *G.ExprGraph, name string, numbers []int, shape ...int) *G.Node {
	return G.NodeFromAny(g, tensor.New(tensor.WithShape(shape...), tensor.WithBacking(numbers)), G.WithName(name))
}

func gathered(axis int) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) {
		return G.ByIndices(x[0], wholeNumbers(x[0].Graph(), "indices", []int{3, 3, 1}, 3), axis)
	}
}

func convolved(pad, stride, dilation []int) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) {
		return G.Conv2d(x[0], x[1], x[1].Shape()[2:].Clone(), pad, stride, dilation)
	}
}

func pooled(f func(*G.Node, tensor.Shape, []int, []int) (*G.Node, error), window, pad, stride []int) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) { return f(x[0], window, pad, stride) }
}

func transcribed(reduction G.Reduction) opDeclaration {
	return func(x G.Nodes) (*G.Node, error) {
		g := x[0].Graph()
		return G.CTCLoss(G.Must(G.LogSoftMax(x[0], 2)), wholeNumbers(g, "targets", []int{1, 2, 2, 3, 1, 0}, 2, 3),
			wholeNumbers(g, "frames", []int{6, 4}, 2), wholeNumbers(g, "lengths", []int{3, 2}, 2), reduction)
	}
}
