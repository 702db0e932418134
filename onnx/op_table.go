package onnx

import (
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/layers"
	"gorgonia.org/gorgonia"
)

// opRule says how to declare one op of ONNX.
type opRule struct {
	least, most int    // inputs
	attributes  string // all that declare heeds; any other is refused
	declare     declareOp
}

// declareOp returns an op's first output. It gets an operand also for each optional input that is left out.
type declareOp func(im *importer, in []operand) operand

const (
	mostFixedInputs  = 5
	anyInputs        = 1 << 12
	windowAttributes = "auto_pad dilations kernel_shape pads strides "
	reduceAttributes = "axes keepdims noop_with_empty_axes"
)

// opRules is the one table of the ops that can be imported.
var opRules = map[string]opRule{
	"Add": {2, 2, "", arithmeticOp((*graph.Builder).Add, func(x, y int64) int64 { return x + y })},
	"Sub": {2, 2, "", arithmeticOp((*graph.Builder).Sub, func(x, y int64) int64 { return x - y })},
	"Mul": {2, 2, "", arithmeticOp((*graph.Builder).Mul, func(x, y int64) int64 { return x * y })},
	"Div": {2, 2, "", arithmeticOp((*graph.Builder).Div, func(x, y int64) int64 { return x / y })},
	"Sum": {1, anyInputs, "", arithmeticOp((*graph.Builder).Add, nil)},
	"Max": {1, anyInputs, "", arithmeticOp(greaterOf, nil)},
	"Min": {1, anyInputs, "", arithmeticOp(lesserOf, nil)},
	"Pow": {2, 2, "", (*importer).opPow},
	"Mod": {2, 2, "fmod", (*importer).opMod},

	"Equal":          {2, 2, "", comparisonOp(gorgonia.Eq, func(x, y int64) bool { return x == y })},
	"Greater":        {2, 2, "", comparisonOp(gorgonia.Gt, func(x, y int64) bool { return x > y })},
	"Less":           {2, 2, "", comparisonOp(gorgonia.Lt, func(x, y int64) bool { return x < y })},
	"GreaterOrEqual": {2, 2, "", comparisonOp(gorgonia.Gte, func(x, y int64) bool { return x >= y })},
	"LessOrEqual":    {2, 2, "", comparisonOp(gorgonia.Lte, func(x, y int64) bool { return x <= y })},
	"Not":            {1, 1, "", (*importer).opNot},
	"Where":          {3, 3, "", (*importer).opWhere},

	"Abs":        {1, 1, "", functionOp(gorgonia.Abs)},
	"Ceil":       {1, 1, "", functionOp(gorgonia.Ceil)},
	"Cos":        {1, 1, "", functionOp(gorgonia.Cos)},
	"Erf":        {1, 1, "", activationOp((*graph.Builder).Erf)},
	"Exp":        {1, 1, "", functionOp(gorgonia.Exp)},
	"Floor":      {1, 1, "", functionOp(gorgonia.Floor)},
	"Log":        {1, 1, "", functionOp(gorgonia.Log)},
	"Neg":        {1, 1, "", functionOp(gorgonia.Neg)},
	"Reciprocal": {1, 1, "", functionOp(gorgonia.Inverse)},
	"Sign":       {1, 1, "", functionOp(gorgonia.Sign)},
	"Sin":        {1, 1, "", functionOp(gorgonia.Sin)},
	"Sqrt":       {1, 1, "", functionOp(gorgonia.Sqrt)},

	"Clip":        {1, 3, "", (*importer).opClip},
	"Elu":         {1, 1, "alpha", (*importer).opElu},
	"Gelu":        {1, 1, "approximate", (*importer).opGelu},
	"HardSigmoid": {1, 1, "alpha beta", (*importer).opHardSigmoid},
	"HardSwish":   {1, 1, "", activationOp(hardSwish)},
	"LeakyRelu":   {1, 1, "alpha", (*importer).opLeakyRelu},
	"LogSoftmax":  {1, 1, "axis", softmaxOp((*graph.Builder).LogSoftmax)},
	"PRelu":       {2, 2, "", arithmeticOp(parametricReLU, nil)},
	"Relu":        {1, 1, "", activationOp(layers.ReLU)},
	"Sigmoid":     {1, 1, "", activationOp(layers.Sigmoid)},
	"Softmax":     {1, 1, "axis", softmaxOp((*graph.Builder).Softmax)},
	"Softplus":    {1, 1, "", activationOp(layers.Softplus)},
	"Tanh":        {1, 1, "", activationOp(layers.Tanh)},

	"Gemm":   {2, 3, "alpha beta transA transB", (*importer).opGemm},
	"MatMul": {2, 2, "", (*importer).opMatMul},

	"AveragePool":       {1, 1, windowAttributes + "ceil_mode count_include_pad", (*importer).opAveragePool},
	"Conv":              {2, 3, windowAttributes + "group", (*importer).opConv},
	"ConvTranspose":     {2, 3, "dilations group kernel_shape output_padding pads strides", (*importer).opConvTranspose},
	"GlobalAveragePool": {1, 1, "", globalPoolOp(layers.GlobalAveragePool)},
	"GlobalMaxPool":     {1, 1, "", globalPoolOp(layers.GlobalMaxPool)},
	"MaxPool":           {1, 1, windowAttributes + "ceil_mode storage_order", (*importer).opMaxPool},

	"BatchNormalization": {5, 5, "epsilon momentum training_mode", (*importer).opBatchNorm},
	"Dropout":            {1, 3, "ratio seed", (*importer).opDropout},
	"LayerNormalization": {2, 3, "axis epsilon stash_type", (*importer).opLayerNorm},
	"ReduceMax":          {1, 2, reduceAttributes, reduceOp((*graph.Builder).Max)},
	"ReduceMean":         {1, 2, reduceAttributes, reduceOp((*graph.Builder).Mean)},
	"ReduceSum":          {1, 2, reduceAttributes, reduceOp((*graph.Builder).Sum)},

	"Cast":      {1, 1, "to saturate", (*importer).opCast},
	"CastLike":  {2, 2, "saturate", (*importer).opCastLike},
	"Constant":  {0, 0, "value value_float value_floats value_int value_ints", (*importer).opConstant},
	"Flatten":   {1, 1, "axis", (*importer).opFlatten},
	"Identity":  {1, 1, "", func(_ *importer, in []operand) operand { return in[0] }},
	"Reshape":   {2, 2, "allowzero", (*importer).opReshape},
	"Shape":     {1, 1, "start end", (*importer).opShape},
	"Squeeze":   {1, 2, "axes", (*importer).opSqueeze},
	"Transpose": {1, 1, "perm", (*importer).opTranspose},
	"Unsqueeze": {1, 2, "axes", (*importer).opUnsqueeze},

	"Concat":          {1, anyInputs, "axis", (*importer).opConcat},
	"ConstantOfShape": {1, 1, "value", (*importer).opConstantOfShape},
	"Expand":          {2, 2, "", (*importer).opExpand},
	"Gather":          {2, 2, "axis", (*importer).opGather},
	"Pad":             {2, 4, "mode", (*importer).opPad},
	"Slice":           {3, 5, "", (*importer).opSlice},
}
