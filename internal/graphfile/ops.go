package graphfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/internal/ir"
)

// An op is saved under its name in the IR's table.

// attributes has the ops that take one. It is saved as encoding/json writes it, so its fields must be exported,
// and their names are part of the format.
var attributes = map[ir.Op]ir.Attribute{
	ir.Permute:           ir.Order{},
	ir.Slice:             ir.Spans{},
	ir.Pad:               ir.Spans{},
	ir.Index:             &ir.Bounds{},
	ir.Conv:              ir.Window{},
	ir.ConvTranspose:     ir.Window{},
	ir.ConvFilters:       ir.Window{},
	ir.Unfold:            ir.Window{},
	ir.Fold:              ir.Window{},
	ir.AveragePool:       ir.Window{},
	ir.MaxPool:           ir.Window{},
	ir.Attention:         ir.Heads{},
	ir.AttentionGradient: ir.Heads{},
	ir.Resize:            ir.Nearest,
}

// otherOps are saved too. Only a literal and a scan have an attribute, which [Node] has fields for.
var otherOps = []ir.Op{
	ir.Input, ir.Variable, ir.Const, ir.Literal, ir.Copy, ir.Stop, ir.Broadcast,
	ir.Neg, ir.Abs, ir.Rectify, ir.Sqrt, ir.Exp, ir.Expm1, ir.Log, ir.Log1p, ir.Softplus, ir.Tanh, ir.Sigmoid, ir.Erf,
	ir.Sin, ir.Cos, ir.Floor, ir.Ceil, ir.Add, ir.Sub, ir.Mul, ir.Div, ir.Max, ir.Gate, ir.Pow,
	ir.Less, ir.LessEq, ir.Equal, ir.NotEqual, ir.Convert, ir.Where, ir.WithSlope,
	ir.MatMul, ir.BatchMatMul, ir.Sum, ir.ReduceMax, ir.CumSum, ir.Softmax, ir.LogSoftmax, ir.ArgMax, ir.TopK,
	ir.Reshape, ir.Transpose, ir.Concat,
	ir.Gather, ir.Scatter, ir.Overwrite, ir.TakeAlong, ir.ScatterAlong, ir.LastOccurrence,
	ir.Scan, ir.Final, ir.Stack,
}

func isSaved(op ir.Op) bool { return attributes[op] != nil || slices.Contains(otherOps, op) }

// opNamed returns false for an op that this build does not have.
func opNamed(name string) (ir.Op, bool) {
	op, isKnown := opsByName()[name]
	return op, isKnown
}

var opsByName = sync.OnceValue(func() map[string]ir.Op {
	byName := map[string]ir.Op{}
	for _, op := range ir.Ops() {
		if isSaved(op) {
			byName[op.String()] = op
		}
	}
	return byName
})

var roleNames = []string{ir.State: "state", ir.Sequence: "sequence", ir.Invariant: "invariant"}

// typeName is the same for both precisions, since a plan computes all floats in its own.
func typeName(t ir.Type) string {
	if t >= ir.Float32 {
		return "float"
	}
	return t.String()
}

var typesByName = map[string]ir.Type{"": ir.Untyped, "bool": ir.Bool, "uint8": ir.Uint8, "int32": ir.Int32, "int64": ir.Int64}

// attributeTokens finds the strings, the references to formulas and the numbers in an attribute's JSON.
var attributeTokens = regexp.MustCompile(`\{"\$":\d+\}|"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// replaceNumbers maps each [Number] in an attribute's JSON.
func replaceNumbers(text []byte, replace func(Number) Number) []byte {
	return attributeTokens.ReplaceAllFunc(text, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		var n Number
		must(n.UnmarshalJSON(token))
		token, err := replace(n).MarshalJSON()
		must(err)
		return token
	})
}

func decodeAttribute(op ir.Op, text []byte) ir.Attribute {
	attribute := reflect.New(reflect.TypeOf(attributes[op]))
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(attribute.Interface()); err != nil {
		failf("the settings of %v cannot be read: %v", op, err)
	}
	return attribute.Elem().Interface().(ir.Attribute)
}

// encodeAttribute fails for one that would not be read back as it is.
func encodeAttribute(op ir.Op, attribute ir.Attribute) []byte {
	text, err := json.Marshal(attribute)
	if err != nil || attributes[op] == nil || !reflect.DeepEqual(decodeAttribute(op, text), attribute) {
		failf("the settings %v of its op %v have no saved form", attribute, op)
	}
	return text
}

// Making a node panics if it does not fit, so the walks over graphs fail in that way too, and their callers recover.

func failf(format string, args ...any) { panic(fmt.Errorf(format, args...)) }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
