package ir

import "math"

// ops is filled in by init, since the gradients make nodes, which read it.
var ops [opCount]opInfo

func init() {
	ops = [opCount]opInfo{
		Input:    {name: "input", shape: givenShape, typeOf: givenType},
		Variable: {name: "variable", shape: givenShape, typeOf: givenType},
		Const:    {name: "const", shape: givenShape, typeOf: givenType, eval: evalConst},
		Literal:  {name: "literal", shape: givenShape, typeOf: givenType, eval: evalLiteral},

		Assign: unary("assign", identity, nil).forInts(sameInt),
		Export: {name: "export", shape: exportShape, eval: evalExport},

		Copy:      unary("copy", identity, passOn).forInts(sameInt),
		Stop:      unary("stop", identity, flat).forInts(sameInt),
		Broadcast: unary("broadcast", identity, passOn).forInts(sameInt).shaped(broadcastShape),
		Neg:       unary("neg", func(x float64) float64 { return -x }, negGradient).forInts(func(x, _ int64) int64 { return -x }),
		Abs:       unary("abs", math.Abs, slope(func(g *Graph, x, _ *Node) *Node { return g.Sign(x) })).forInts(func(x, _ int64) int64 { return max(x, -x) }),
		Rectify:   unary("rectify", rectify, func(g *Graph, n *Node, _ int, grad *Node) *Node { return g.Map(Gate, grad, n) }),
		Sqrt:      unary("sqrt", math.Sqrt, over(func(g *Graph, _, y *Node) *Node { return g.Map(Add, y, y) })),
		Exp:       unary("exp", math.Exp, slope(func(_ *Graph, _, y *Node) *Node { return y })),
		Expm1:     unary("expm1", math.Expm1, slope(func(g *Graph, x, _ *Node) *Node { return g.Map(Exp, x) })),
		Log:       unary("log", math.Log, over(func(_ *Graph, x, _ *Node) *Node { return x })),
		Log1p:     unary("log1p", math.Log1p, over(func(g *Graph, x, _ *Node) *Node { return g.Map(Add, x, g.Const(1)) })),
		Softplus:  unary("softplus", softplus, slope(func(g *Graph, x, _ *Node) *Node { return g.Map(Sigmoid, x) })).expanded(expandSoftplus),
		Tanh:      unary("tanh", math.Tanh, slope(func(g *Graph, _, y *Node) *Node { return g.oneMinus(g.Map(Mul, y, y)) })),
		Sigmoid:   unary("sigmoid", sigmoid, slope(func(g *Graph, _, y *Node) *Node { return g.Map(Mul, y, g.oneMinus(y)) })),
		Erf: unary("erf", math.Erf, slope(func(g *Graph, x, _ *Node) *Node {
			return g.Scale(2/math.SqrtPi, g.Map(Exp, g.Map(Neg, g.Map(Mul, x, x))))
		})),
		Sin:   unary("sin", math.Sin, slope(func(g *Graph, x, _ *Node) *Node { return g.Map(Cos, x) })),
		Cos:   unary("cos", math.Cos, slope(func(g *Graph, x, _ *Node) *Node { return g.Map(Neg, g.Map(Sin, x)) })),
		Floor: unary("floor", math.Floor, flat),
		Ceil:  unary("ceil", math.Ceil, flat),

		Add:      binaryOp("add", add[float64], passOn).forInts(add[int64]),
		Sub:      binaryOp("sub", subtract[float64], subGradient).forInts(subtract[int64]),
		Mul:      binaryOp("mul", multiply[float64], mulGradient).forInts(multiply[int64]),
		Div:      binaryOp("div", divide[float64], divGradient).forInts(divide[int64]),
		Max:      binaryOp("max", greater[float64], maxGradient).forInts(greater[int64]),
		Gate:     binaryOp("gate", gate, gateGradient),
		Pow:      binaryOp("pow", math.Pow, powGradient),
		Less:     comparison("less", less[float64], less[int64]),
		LessEq:   comparison("lesseq", lessEq[float64], lessEq[int64]),
		Equal:    comparison("equal", equal[float64], equal[int64]),
		NotEqual: comparison("notequal", notEqual[float64], notEqual[int64]),

		Convert:   {name: "convert", shape: sameShape, typeOf: givenType, eval: evalConvert, gradient: passOn},
		Where:     {name: "where", shape: joinedShape, typeOf: whereType, eval: evalWhere, gradient: whereGradient, expand: expandWhere},
		WithSlope: {name: "withslope", shape: sameShape, eval: evalWithSlope, gradient: withSlopeGradient},

		MatMul:      {name: "matmul", shape: productShape, typeOf: commonType, eval: evalProduct, gradient: productGradient},
		BatchMatMul: {name: "batchmatmul", shape: productShape, typeOf: commonType, eval: evalProduct, gradient: productGradient},
		Sum:         {name: "sum", shape: reducedShape, typeOf: arithmeticType, eval: evalSum, gradient: sumGradient},
		ReduceMax:   {name: "reducemax", shape: reducedShape, eval: evalReduceMax, gradient: reduceMaxGradient},
		CumSum:      {name: "cumsum", shape: alongShape, typeOf: arithmeticType, eval: evalCumSum, gradient: cumSumGradient},
		Softmax:     {name: "softmax", shape: alongShape, eval: evalSoftmax, gradient: softmaxGradient, expand: expandSoftmax},
		LogSoftmax:  {name: "logsoftmax", shape: alongShape, eval: evalSoftmax, gradient: softmaxGradient, expand: expandSoftmax},
		ArgMax:      {name: "argmax", shape: reducedShape, typeOf: indexType, eval: evalArgMax, gradient: flat},
		TopK:        {name: "topk", shape: topKShape, typeOf: indexType, eval: evalTopK, gradient: flat},

		Reshape:   {name: "reshape", shape: reshapeShape, eval: evalSame, gradient: passOn},
		Transpose: {name: "transpose", shape: permuteShape, eval: evalStrided, gradient: permuteGradient},
		Permute:   {name: "permute", shape: permuteShape, eval: evalStrided, gradient: permuteGradient},
		Slice:     {name: "slice", shape: sliceShape, eval: evalStrided, gradient: sliceGradient},
		Pad:       {name: "pad", shape: padShape, eval: evalStrided, gradient: padGradient},
		Concat:    {name: "concat", shape: concatShape, typeOf: commonType, eval: evalStrided, gradient: concatGradient},

		Index:          {name: "index", shape: sameShape, typeOf: indexType, eval: evalIndex, gradient: flat},
		Gather:         {name: "gather", shape: gatherShape, eval: evalGather, gradient: gatherGradient},
		Scatter:        {name: "scatter", shape: scatterShape, typeOf: arithmeticType, eval: evalScatter, gradient: scatterGradient},
		Overwrite:      {name: "overwrite", shape: overwriteShape, eval: evalOverwrite, gradient: overwriteGradient},
		TakeAlong:      {name: "takealong", shape: takeAlongShape, eval: evalTakeAlong, gradient: takeAlongGradient},
		ScatterAlong:   {name: "scatteralong", shape: scatterAlongShape, typeOf: arithmeticType, eval: evalScatterAlong, gradient: scatterAlongGradient},
		LastOccurrence: {name: "lastoccurrence", shape: sameShape, typeOf: indexType, eval: evalLastOccurrence, gradient: flat},

		Conv:          {name: "conv", shape: convShape, eval: evalConv, gradient: convGradient},
		ConvTranspose: {name: "convtranspose", shape: convShape, eval: evalConv, gradient: convGradient},
		ConvFilters:   {name: "convfilters", shape: convShape, eval: evalConv, gradient: convGradient},
		Unfold:        {name: "unfold", shape: unfoldShape, eval: evalUnfold, gradient: unfoldGradient},
		Fold:          {name: "fold", shape: foldShape, eval: evalFold, gradient: foldGradient},
		AveragePool:   {name: "averagepool", shape: poolShape, eval: evalAveragePool, gradient: averagePoolGradient},
		MaxPool:       {name: "maxpool", shape: poolShape, eval: evalMaxPool, gradient: throughExpansion, expand: expandMaxPool},
		Resize:        {name: "resize", shape: resizeShape, eval: evalResize, gradient: throughExpansion, expand: expandResize},

		Attention:         {name: "attention", shape: attentionShape, typeOf: commonType, eval: evalAttention, gradient: attentionGradient, expand: expandAttention},
		AttentionGradient: {name: "attentiongradient", shape: attentionShape, typeOf: commonType, eval: evalExpansion, gradient: throughExpansion, expand: expandAttentionGradient},

		// The gradient of a loop comes from those of all its results at once: see scan_gradient.go.
		Scan:  {name: "scan", shape: scanShape, typeOf: givenType, eval: evalScan},
		Final: {name: "final", shape: resultShape, typeOf: givenType, eval: evalResult},
		Stack: {name: "stack", shape: resultShape, typeOf: givenType, eval: evalResult},

		Call: {name: "call", shape: givenShape, typeOf: givenType, eval: evalCall, gradient: callGradient},

		Move:       {name: "move", shape: moveShape, eval: evalStrided},
		ViewMul:    {name: "viewmul", shape: viewMulShape, eval: evalViewMul},
		ChannelMul: {name: "channelmul", shape: viewMulShape, eval: evalViewMul},
		AssignRows: {name: "assignrows", shape: givenShape, typeOf: givenType},
	}
	for op := range ops {
		if ops[op].typeOf == nil {
			ops[op].typeOf = firstType
		}
	}
}

func givenShape(n *Node) (Shape, bool) { return n.Shape, true }
func sameShape(n *Node) (Shape, bool)  { return n.Args[0].Shape, true }

func givenType(n *Node) Type      { return n.Type }
func firstType(n *Node) Type      { return n.Args[0].Type }
func indexType(*Node) Type        { return Int64 }
func commonType(n *Node) Type     { return greatestType(n.Args) }
func arithmeticType(n *Node) Type { return max(Untyped, n.Args[0].Type) }

func greatestType(nodes []*Node) Type {
	greatest := Bool
	for _, n := range nodes {
		greatest = max(greatest, n.Type)
	}
	return greatest
}

func flat(*Graph, *Node, int, *Node) *Node              { return nil }
func passOn(_ *Graph, _ *Node, _ int, grad *Node) *Node { return grad }

// throughExpansion is the gradient of an op's form in simpler ops.
func throughExpansion(g *Graph, n *Node, i int, grad *Node) *Node {
	return g.Pullback(n.Args[i], grad, func(x *Node) *Node {
		twin := *n
		twin.Args = append([]*Node{}, n.Args...)
		twin.Args[i] = x
		return g.Expand(&twin)
	})
}
