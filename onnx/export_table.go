package onnx

import "github.com/xigua-nn/xigua/internal/ir"

// writer adds the ops for a node that depends on an input. Its result may have any shape of the right size.
type writer func(e *exporter, n *ir.Node) batchValue

// writers has a row for each op of the IR that can depend on an input, once loops are unrolled. Only Call
// has none, and is refused. It is filled in by init, since the rows read it.
var writers map[ir.Op]writer

func init() {
	writers = map[ir.Op]writer{
		ir.Input: func(e *exporter, n *ir.Node) batchValue { return e.inputs[n.Slot] },

		ir.Copy:      sameAs(0),
		ir.Stop:      sameAs(0),
		ir.WithSlope: sameAs(1),
		ir.Broadcast: (*exporter).broadcast,
		ir.Convert:   (*exporter).convert,
		ir.Index:     (*exporter).convert,

		ir.Neg:      mapTo("Neg"),
		ir.Abs:      mapTo("Abs"),
		ir.Rectify:  mapTo("Relu"),
		ir.Sqrt:     mapTo("Sqrt"),
		ir.Exp:      mapTo("Exp"),
		ir.Expm1:    through(expm1ByExp),
		ir.Log:      mapTo("Log"),
		ir.Log1p:    through(log1pByLog),
		ir.Softplus: through(expansion), // which is four times as quick in ONNX Runtime as its own
		ir.Tanh:     mapTo("Tanh"),
		ir.Sigmoid:  byPrecision(mapTo("Sigmoid"), (*exporter).sigmoidByExp),
		ir.Erf:      (*exporter).erf,
		ir.Sin:      mapTo("Sin"),
		ir.Cos:      byPrecision(mapTo("Cos"), through(cosBySin)),
		ir.Floor:    mapTo("Floor"),
		ir.Ceil:     mapTo("Ceil"),
		ir.Add:      mapTo("Add"),
		ir.Sub:      mapTo("Sub"),
		ir.Mul:      mapTo("Mul"),
		ir.Div:      mapTo("Div"),
		ir.Max:      mapTo("Max"),
		ir.Pow:      mapTo("Pow"),
		ir.Less:     compareBy("Less"),
		ir.LessEq:   compareBy("LessOrEqual"),
		ir.Equal:    compareBy("Equal"),
		ir.NotEqual: (*exporter).notEqual,
		ir.Gate:     through(gateByWhere),
		ir.Where:    (*exporter).where,

		ir.MatMul:      (*exporter).product,
		ir.BatchMatMul: (*exporter).product,
		ir.Sum:         alongAxis(sumAlong),
		ir.ReduceMax:   alongAxis(maxAlong),
		ir.CumSum:      alongAxis(cumSumAlong),
		ir.Softmax:     alongAxis(withAxis("Softmax")),
		ir.LogSoftmax:  byPrecision(alongAxis(withAxis("LogSoftmax")), through(expansion)),
		ir.ArgMax:      alongAxis(withAxis("ArgMax")),
		ir.TopK:        alongAxis(topKAlong),

		ir.Reshape:   sameAs(0),
		ir.Transpose: (*exporter).permute,
		ir.Permute:   (*exporter).permute,
		ir.Slice:     (*exporter).slice,
		ir.Pad:       (*exporter).pad,
		ir.Concat:    (*exporter).join,

		ir.Gather:         (*exporter).gather,
		ir.Scatter:        through(scatterByElements),
		ir.Overwrite:      through(overwriteByGather),
		ir.TakeAlong:      (*exporter).takeAlong,
		ir.ScatterAlong:   (*exporter).scatterAlong,
		ir.LastOccurrence: through(lastOccurrenceByPairs),

		ir.Conv:          (*exporter).convolution,
		ir.ConvTranspose: (*exporter).convolution,
		ir.ConvFilters:   through(convolutionByPatches),
		ir.Unfold:        through(unfoldByGather),
		ir.Fold:          through(foldByScatter),
		ir.AveragePool:   (*exporter).averagePool,
		ir.MaxPool:       (*exporter).maxPool,
		ir.Resize:        byPrecision((*exporter).resize, through(expansion)),

		ir.Attention:         through(expansion),
		ir.AttentionGradient: through(expansion),
	}
}

// sameAs is for an op whose elements are those of an argument.
func sameAs(arg int) writer {
	return func(e *exporter, n *ir.Node) batchValue { return e.valueOf(n.Args[arg]) }
}

// through is for an op that ONNX lacks. rewrite gives its elements in other ops of the IR.
func through(rewrite func(e *exporter, n *ir.Node) *ir.Node) writer {
	return func(e *exporter, n *ir.Node) batchValue { return e.valueOf(rewrite(e, n)) }
}

func expansion(e *exporter, n *ir.Node) *ir.Node { return e.Expand(n) }

// byPrecision is for an op that ONNX Runtime lacks for doubles, or computes no better than for floats.
func byPrecision(inFloat, inDouble writer) writer {
	return func(e *exporter, n *ir.Node) batchValue {
		if e.precision == asDouble {
			return inDouble(e, n)
		}
		return inFloat(e, n)
	}
}

// valueOf is value for a node that may be constant.
func (e *exporter) valueOf(n *ir.Node) batchValue {
	if e.varies(n) {
		return e.value(n)
	}
	shape, kind := trimmed(n.Shape), e.computedAs(n.Type)
	return batchValue{e.batch(n, shape, kind), shape, kind}
}
