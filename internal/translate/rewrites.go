package translate

import (
	"reflect"
	"runtime"
	"sync"
	_ "unsafe" // for go:linkname

	"gorgonia.org/gorgonia"
)

// Gorgonia rewrites Log, Log1p, Neg and Sub as they are declared, so that its own machines stay
// accurate. But Log(p) turns a softmax p into a log-softmax, Log(1 + x) frees the sum, and the others cut
// the operand off from its gradient. Nothing of that can be undone later, and it may happen before
// any call of ours. So this file puts harmless rewrites into gorgonia's tables: they only add nodes.

type (
	unaryRewrite  = func(x *gorgonia.Node) (*gorgonia.Node, error)
	binaryRewrite = func(x, y *gorgonia.Node) (*gorgonia.Node, error)
)

//go:linkname unaryRewrites gorgonia.org/gorgonia.unaryOpStabilizationFns
var unaryRewrites map[byte][]unaryRewrite

//go:linkname binaryRewrites gorgonia.org/gorgonia.binOpStabilizationFns
var binaryRewrites map[byte][]binaryRewrite

// errNoRewrite is what tells gorgonia to declare an op as it was asked for.
var errNoRewrite error

func init() {
	log, log1p := keyOf(unaryRewrites, "logSigmoidStabilization"), keyOf(unaryRewrites, "log1pExpStabilization")
	neg, sub := keyOf(unaryRewrites, "negNegOptimization"), keyOf(binaryRewrites, "exp1mStabilization")
	_, errNoRewrite = unaryRewrites[neg][0](gorgonia.NewScalar(gorgonia.NewGraph(), gorgonia.Float64))
	unaryRewrites[log] = []unaryRewrite{func(x *gorgonia.Node) (*gorgonia.Node, error) { return rewrite(logOf, x, stableLog) }}
	unaryRewrites[log1p] = []unaryRewrite{func(x *gorgonia.Node) (*gorgonia.Node, error) { return rewrite(log1pOf, x, stableLog1p) }}
	binaryRewrites[sub] = []binaryRewrite{rewriteSub}
	delete(unaryRewrites, neg) // −(−x) is exact as it stands
}

// keyOf finds an op in one of gorgonia's tables by the name of its first rewrite.
func keyOf[F any](table map[byte][]F, first string) byte {
	for key, rewrites := range table {
		if runtime.FuncForPC(reflect.ValueOf(rewrites[0]).Pointer()).Name() == "gorgonia.org/gorgonia."+first {
			return key
		}
	}
	panic(unsupported("there is no rewrite %s", first))
}

// asWritten holds the graphs to which [Declare] is adding nodes. Those are meant for our compiler,
// which makes them stable itself.
var asWritten sync.Map

func suspendRewrites(g *gorgonia.ExprGraph) (resume func()) {
	if _, already := asWritten.LoadOrStore(g, true); already {
		return func() {}
	}
	return func() { asWritten.Delete(g) }
}

// rewrite declares a formula of x together with its stable form, if it has one.
func rewrite(f formula, x *gorgonia.Node, stableForm unaryRewrite) (*gorgonia.Node, error) {
	if _, suspended := asWritten.Load(x.Graph()); suspended || x.Graph() == nil || !IsFloat(x.Dtype()) {
		return nil, errNoRewrite
	}
	inner := x
	for KindOf(inner) == "stabilisedOp" { // so that log(1 − sigmoid y) is seen as log(sigmoid −y)
		inner = Children(inner)[1]
	}
	stable, err := stableForm(inner)
	if err != nil || !ShapeOf(stable).Equal(ShapeOf(x)) {
		return nil, errNoRewrite
	}
	return gorgonia.ApplyOp(stabilisedOp{formula: f}, x, stable)
}

func rewriteSub(x, y *gorgonia.Node) (*gorgonia.Node, error) {
	switch {
	case KindOf(x) == "exp" && isOneFor(y, x):
		return rewrite(minusOne, x, func(exp *gorgonia.Node) (*gorgonia.Node, error) { return gorgonia.Expm1(Children(exp)[0]) })
	case KindOf(y) == "sigmoid" && isOneFor(x, y):
		return rewrite(oneMinus, y, func(p *gorgonia.Node) (*gorgonia.Node, error) {
			return chain(Children(p)[0], gorgonia.Neg, gorgonia.Sigmoid)
		})
	}
	return nil, errNoRewrite
}

func stableLog(x *gorgonia.Node) (*gorgonia.Node, error) {
	switch kind, operands := KindOf(x), Children(x); {
	case kind == "sigmoid":
		return chain(operands[0], gorgonia.Neg, gorgonia.Softplus, gorgonia.Neg)
	case kind == "+" && isOneFor(operands[0], x):
		return gorgonia.Log1p(operands[1])
	case kind == "+" && isOneFor(operands[1], x):
		return gorgonia.Log1p(operands[0])
	case kind == "-" && isOneFor(operands[0], x):
		return chain(operands[1], gorgonia.Neg, gorgonia.Log1p)
	case isSoftmax(x): // on the same operand, gorgonia would take the log-softmax for x
		return chain(operands[0], Fresh, func(logits *gorgonia.Node) (*gorgonia.Node, error) {
			return gorgonia.LogSoftMax(logits, FieldsOf(x).Int("axis"))
		})
	case kind == "⊙" && (isSoftmax(operands[0]) || isSoftmax(operands[1])):
		return sumOfLogs(operands[0], operands[1])
	}
	return nil, errNoRewrite
}

func stableLog1p(x *gorgonia.Node) (*gorgonia.Node, error) {
	switch kind, operands := KindOf(x), Children(x); {
	case kind == "exp":
		return gorgonia.Softplus(operands[0])
	case kind == "neg" && KindOf(operands[0]) == "sigmoid":
		return chain(Children(operands[0])[0], gorgonia.Softplus, gorgonia.Neg)
	}
	return nil, errNoRewrite
}

func sumOfLogs(x, y *gorgonia.Node) (sum *gorgonia.Node, err error) {
	defer Recover(&err)
	return gorgonia.Add(gorgonia.Must(gorgonia.Log(x)), gorgonia.Must(gorgonia.Log(y)))
}

// chain applies the functions in turn.
func chain(x *gorgonia.Node, functions ...unaryRewrite) (_ *gorgonia.Node, err error) {
	for _, f := range functions {
		if x, err = f(x); err != nil {
			return nil, err
		}
	}
	return x, nil
}

func isSoftmax(n *gorgonia.Node) bool { return KindOf(n) == "softmaxOp" && !FieldsOf(n).Bool("isLog") }

// isOneFor reports whether n is the constant 1 in the precision of another node.
func isOneFor(n, other *gorgonia.Node) bool {
	value, isConstant := scalarConstant(n)
	return isConstant && value == 1 && n.Dtype() == other.Dtype()
}

func scalarConstant(n *gorgonia.Node) (value float64, ok bool) {
	if KindOf(n) != "constantScalar" {
		return 0, false
	}
	numbers, err := Numbers[float64](n.Value(), nil)
	if err != nil {
		return 0, false
	}
	return numbers[0], true
}
