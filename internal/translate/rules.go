package translate

import (
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// rules has a row for each of gorgonia's ops, by the names of KindOf. It is filled in by init, since some
// rules read it.
var rules map[string]rule

func init() {
	trusted := func(f forward) rule { return rule{forward: f, trusted: true} }
	rules = map[string]rule{
		"constantScalar": {forward: constant},
		"Iop":            {forward: first},
		"freshOp":        trusted(same(ir.Copy)),
		"stopOp":         trusted(same(ir.Stop)),
		"ExternalOp":     {forward: external},
		"gradientOp":     {forward: gradient},
		"stabilisedOp":   {forward: asWrittenForm, flows: only(0)},
		// Gorgonia passes a gradient through whole numbers.
		"dtConvOp": {forward: first, trusted: true, spoiledIf: func(n *gorgonia.Node) bool { return !IsFloat(n.Dtype()) }},

		"neg":      trusted(same(ir.Neg)),
		"abs":      trusted(same(ir.Abs)),
		"sqrt":     trusted(same(ir.Sqrt)),
		"exp":      trusted(same(ir.Exp)),
		"expm1":    trusted(same(ir.Expm1)),
		"ln":       trusted(logarithm),
		"log1p":    trusted(same(ir.Log1p)),
		"softplus": trusted(same(ir.Softplus)),
		"tanh":     trusted(same(ir.Tanh)),
		"sigmoid":  trusted(same(ir.Sigmoid)),
		"sin":      trusted(same(ir.Sin)),
		"cos":      trusted(same(ir.Cos)),
		"floor":    trusted(same(ir.Floor)),
		"ceil":     trusted(same(ir.Ceil)),
		"square":   trusted(each(ir.Mul, func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Mul, x, x) })),
		"cube":     trusted(each(ir.Pow, func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Pow, x, s.Const(3)) })),
		"inv":      trusted(each(ir.Div, func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Div, s.Const(1), x) })),
		"sign":     trusted(each(ir.Less, func(s site, x, _ *ir.Node) *ir.Node { return s.Sign(x) })),
		"invSqrt":  {spoiled: true, forward: each(ir.Sqrt, func(s site, x, _ *ir.Node) *ir.Node { return s.Map(ir.Div, s.Const(1), s.Map(ir.Sqrt, x)) })},
		"log2":     {spoiled: true, forward: each(ir.Log, func(s site, x, _ *ir.Node) *ir.Node { return s.Scale(math.Log2E, s.Map(ir.Log, x)) })},

		"+":          trusted(same(ir.Add)),
		"-":          trusted(same(ir.Sub)),
		"⊙":          trusted(same(ir.Mul)),
		"÷":          trusted(same(ir.Div)),
		"^":          trusted(same(ir.Pow)),
		"<":          trusted(same(ir.Less)),
		"<=":         trusted(same(ir.LessEq)),
		"==":         trusted(same(ir.Equal)),
		"!=":         trusted(same(ir.NotEqual)),
		">":          trusted(each(ir.Less, func(s site, x, y *ir.Node) *ir.Node { return s.Map(ir.Less, y, x) })),
		">=":         trusted(each(ir.LessEq, func(s site, x, y *ir.Node) *ir.Node { return s.Map(ir.LessEq, y, x) })),
		"maxBetween": trusted(same(ir.Max)),
		"minBetween": trusted(each(ir.Max, lesser)),

		"matmul":         trusted(matMul),
		"matvec":         trusted(matVec),
		"dot":            trusted(dot),
		"outer":          {forward: outer, spoiled: true},
		"batched matmul": trusted(batchedMatMul),
		"tensordotOp":    {forward: tensordot},

		"sumOp":           trusted(reduction(ir.Sum)),
		"maxOp":           {forward: reduction(ir.ReduceMax)},
		"softmaxOp":       {forward: softmax},
		"softmaxDiffOp":   {forward: softmaxGradient, flows: func(i int) bool { return i > 0 }},
		"sparsemaxOp":     {forward: sparsemax},
		"sparsemaxDiffOp": {forward: sparsemaxGradient, flows: only(1)},

		"sizeOp":            trusted(size),
		"reshapeOp":         trusted(first),
		"transposeOp":       trusted(transpose),
		"repeatOp":          {forward: repeat, trusted: true, spoiledIf: repeatsSeveral},
		"diagFlatOp":        {forward: diagonal},
		"sliceOp":           {forward: slice},
		"sliceIncrOp":       {forward: sliceGradient, flows: only(1), spoiled: true}, // its own rule passes the gradient to the wrong operand
		"atOp":              {forward: elementAt, flows: only(0)},
		"concatOp":          {forward: concat, spoiledIf: lostAPiece},
		"byIndicesOp":       {forward: byIndices},
		"byIndicesOpDiffOp": {forward: byIndicesGradient, flows: only(1)},

		"im2colOp":            {forward: patches},
		"col2imOp":            {forward: patchesGradient, flows: all},
		"maxPoolOp":           {forward: pool(ir.MaxPool)},
		"maxPoolDiffOp":       gradientOfSecondOperand,
		"avgPoolOp":           {forward: pool(ir.AveragePool)},
		"avgPoolDiffOp":       gradientOfSecondOperand,
		"globalAveragePoolOp": {forward: globalAveragePool},
		"upsampleOp":          {forward: upsample},
		"upsampleDiffOp":      gradientOfSecondOperand,

		"BatchNormOp":     {forward: batchNorm},
		"batchnormDiffOp": normGradient(batchNorm),
		"GroupNormOp":     {forward: groupNorm},
		"groupNormDiffOp": normGradient(groupNorm),

		"randomOp":      {forward: random},
		"maskOp":        {forward: mask},
		"dropoutOp":     {forward: dropout},
		"dropoutDiffOp": gradientOfSecondOperand,

		"ctcLossOp":     {forward: ctcLoss},
		"ctcLossDiffOp": {forward: ctcLossGradient, flows: func(i int) bool { return i == 0 || i == 4 }},
		"yoloOp":        trusted(yolo),
	}
}

func first(_ site, args []*ir.Node) *ir.Node { return args[0] }

// only says that just one operand has a gradient.
func only(operand int) func(int) bool { return func(i int) bool { return i == operand } }

func all(int) bool { return true }

// gradientOfSecondOperand is the rule for an op that gorgonia.Grad declares on the operand of a
// node, that node, and the gradient for it.
var gradientOfSecondOperand = rule{
	flows: func(i int) bool { return i != 1 },
	forward: func(s site, args []*ir.Node) *ir.Node {
		return s.gradientOf(Children(s.node)[1], args[:1], 0, args[2], false)
	},
}
