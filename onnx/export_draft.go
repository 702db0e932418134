package onnx

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/onnxpb"
	"google.golang.org/protobuf/proto"
)

// These versions are old enough for most runtimes, and have every op that is needed.
const (
	writtenIRVersion = 8
	writtenOpset     = 17
	writtenMLOpset   = 2
	mlDomain         = "ai.onnx.ml"
)

type elementType = onnxpb.TensorProto_DataType

const (
	asBool   = onnxpb.TensorProto_BOOL
	asUint8  = onnxpb.TensorProto_UINT8
	asInt32  = onnxpb.TensorProto_INT32
	asFloat  = onnxpb.TensorProto_FLOAT
	asDouble = onnxpb.TensorProto_DOUBLE
	asInt64  = onnxpb.TensorProto_INT64
	asString = onnxpb.TensorProto_STRING
)

// draft is an ONNX file in the making. Its methods add to it, and return the name of the new value.
// Like graph.Builder it keeps the first failure for the end.
type draft struct {
	graph     *onnxpb.GraphProto
	metadata  []*onnxpb.StringStringEntryProto
	precision elementType // of the network
	taken     map[string]bool
	stored    map[string]string // the name of each constant, by its content
	err       error
}

// newDraft starts a file, and keeps some names free for the outputs.
func newDraft(precision elementType, outputs ...string) *draft {
	f := &draft{graph: &onnxpb.GraphProto{Name: new("xigua")}, precision: precision, taken: map[string]bool{}, stored: map[string]string{}}
	f.claim(outputs)
	return f
}

// claim reserves names, and must come before any op. One that is taken gets underscores after it.
func (f *draft) claim(wanted []string) []string {
	names := slices.Clone(wanted)
	for i := range names {
		for f.taken[names[i]] || names[i] != wanted[i] && slices.Contains(wanted, names[i]) {
			names[i] += "_"
		}
		f.taken[names[i]] = true
	}
	return names
}

func (f *draft) fresh(kind string) string {
	return f.claim([]string{fmt.Sprint(kind, "_", len(f.taken))})[0]
}

func (f *draft) fail(err error) string {
	if f.err == nil {
		f.err = err
	}
	return ""
}

// input declares a batch of examples of the given shape.
func (f *draft) input(name string, kind elementType, shape ir.Shape, doc string) {
	f.graph.Input = append(f.graph.Input, batchInfo(name, kind, shape, doc))
}

// optionalInput declares a column of numbers that is NaN unless it is given. Its first axis has a name of
// its own, since that default has one row.
func (f *draft) optionalInput(name string, kind elementType, doc string) {
	info := batchInfo(name, kind, ir.Shape{1}, doc)
	info.Type.GetTensorType().Shape.Dim[0].Value = &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: "N_" + name}
	byDefault := &onnxpb.TensorProto{Name: &name, DataType: new(int32(kind)), Dims: []int64{1, 1}, DoubleData: []float64{math.NaN()}}
	if kind == asFloat {
		byDefault.DoubleData, byDefault.FloatData = nil, []float32{float32(math.NaN())}
	}
	f.graph.Input, f.graph.Initializer = append(f.graph.Input, info), append(f.graph.Initializer, byDefault)
}

// output publishes a value, a batch of examples of the given shape.
func (f *draft) output(name, value string, kind elementType, shape ir.Shape, doc string) {
	f.graph.Node = append(f.graph.Node, &onnxpb.NodeProto{OpType: new("Identity"), Input: []string{value}, Output: []string{name}})
	f.graph.Output = append(f.graph.Output, batchInfo(name, kind, shape, doc))
}

func batchInfo(name string, kind elementType, shape ir.Shape, doc string) *onnxpb.ValueInfoProto {
	dims := []*onnxpb.TensorShapeProto_Dimension{{Value: &onnxpb.TensorShapeProto_Dimension_DimParam{DimParam: "N"}}}
	for _, length := range shape {
		dims = append(dims, &onnxpb.TensorShapeProto_Dimension{Value: &onnxpb.TensorShapeProto_Dimension_DimValue{DimValue: int64(length)}})
	}
	of := &onnxpb.TypeProto_Tensor{ElemType: new(int32(kind)), Shape: &onnxpb.TensorShapeProto{Dim: dims}}
	return &onnxpb.ValueInfoProto{Name: &name, DocString: &doc, Type: &onnxpb.TypeProto{Value: &onnxpb.TypeProto_TensorType{TensorType: of}}}
}

// op adds a node with one output.
func (f *draft) op(kind string, inputs ...string) string { return f.opWith(kind, nil, inputs...) }

// opSettings are a node's attributes. Each is an int or a string, or a slice of either.
type opSettings map[string]any

func (f *draft) opWith(kind string, settings opSettings, inputs ...string) string {
	name := f.fresh(kind)
	n := &onnxpb.NodeProto{OpType: &kind, Input: inputs, Output: []string{name}}
	if kind == "LabelEncoder" {
		n.Domain = new(mlDomain)
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		a := &onnxpb.AttributeProto{Name: &key}
		switch value := settings[key].(type) {
		case int:
			a.Type, a.I = onnxpb.AttributeProto_INT.Enum(), new(int64(value))
		case []int:
			a.Type, a.Ints = onnxpb.AttributeProto_INTS.Enum(), converted[int64](value)
		case string:
			a.Type, a.S = onnxpb.AttributeProto_STRING.Enum(), []byte(value)
		case []string:
			a.Type, a.Strings = onnxpb.AttributeProto_STRINGS.Enum(), bytesOfEach(value)
		}
		n.Attribute = append(n.Attribute, a)
	}
	f.graph.Node = append(f.graph.Node, n)
	return name
}

// furtherOutput gives the latest node one more output.
func (f *draft) furtherOutput() string {
	n := f.graph.Node[len(f.graph.Node)-1]
	name := f.fresh(n.GetOpType())
	n.Output = append(n.Output, name)
	return name
}

// cast converts x, unless the two types are the same.
func (f *draft) cast(x string, from, to elementType) string {
	if from == to {
		return x
	}
	return f.opWith("Cast", opSettings{"to": int(to)}, x)
}

// truth turns booleans into 1 and 0.
func (f *draft) truth(x string, to elementType) string {
	return f.cast(x, asBool, to)
}

func (f *draft) concat(axis int, parts ...string) string {
	if len(parts) == 1 {
		return parts[0]
	}
	return f.opWith("Concat", opSettings{"axis": axis}, parts...)
}

// pick takes the given places along an axis.
func (f *draft) pick(x string, axis int, places []int) string {
	return f.opWith("Gather", opSettings{"axis": axis}, x, f.ints(places...))
}

// reshape gives each example of a batch another shape.
func (f *draft) reshape(x string, shape ...int) string {
	return f.op("Reshape", x, f.ints(append([]int{0}, shape...)...))
}

// numbers stores a constant of type float or double.
func (f *draft) numbers(kind elementType, values []float64, shape ...int) string {
	if kind == asFloat {
		return f.store(kind, converted[float32](values), shape)
	}
	return f.store(kind, values, shape)
}

// elements stores a constant of the IR. Integers may become only integers.
func (f *draft) elements(kind elementType, value ir.Value, shape ir.Shape) string {
	switch kind {
	case asBool:
		return f.store(kind, converted[uint8](value.Floats), shape)
	case asUint8:
		return f.store(kind, converted[uint8](value.Ints), shape)
	case asInt32:
		return f.store(kind, converted[int32](value.Ints), shape)
	case asInt64:
		return f.store(kind, value.Ints, shape)
	}
	return f.numbers(kind, value.Floats, shape...)
}

// integer stores a whole number with no axes.
func (f *draft) integer(value int) string { return f.store(asInt64, int64(value), nil) }

func (f *draft) scalar(kind elementType, value float64) string {
	return f.numbers(kind, []float64{value})
}

// ints stores a vector of whole numbers.
func (f *draft) ints(values ...int) string {
	return f.store(asInt64, converted[int64](values), []int{len(values)})
}

func (f *draft) texts(values []string) string {
	return f.initializer(&onnxpb.TensorProto{DataType: new(int32(asString)), Dims: []int64{int64(len(values))}, StringData: bytesOfEach(values)})
}

// store keeps equal constants once, such as the weights that every step of a recurrent layer uses.
func (f *draft) store(kind elementType, values any, shape []int) string {
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	if err != nil {
		return f.fail(err)
	}
	key := fmt.Sprint(kind, shape, sha256.Sum256(raw))
	if f.stored[key] == "" {
		f.stored[key] = f.initializer(&onnxpb.TensorProto{DataType: new(int32(kind)), Dims: converted[int64](shape), RawData: raw})
	}
	return f.stored[key]
}

func (f *draft) initializer(t *onnxpb.TensorProto) string {
	t.Name = new(f.fresh("constant"))
	f.graph.Initializer = append(f.graph.Initializer, t)
	return t.GetName()
}

func (f *draft) save(path string) error {
	if f.err != nil {
		return f.err
	}
	opsets := []*onnxpb.OperatorSetIdProto{{Domain: new(""), Version: new(int64(writtenOpset))}}
	if slices.ContainsFunc(f.graph.Node, func(n *onnxpb.NodeProto) bool { return n.GetDomain() == mlDomain }) {
		opsets = append(opsets, &onnxpb.OperatorSetIdProto{Domain: new(mlDomain), Version: new(int64(writtenMLOpset))})
	}
	content, err := proto.Marshal(&onnxpb.ModelProto{
		IrVersion: new(int64(writtenIRVersion)), ProducerName: new("xigua"), OpsetImport: opsets, Graph: f.graph, MetadataProps: f.metadata,
	})
	switch {
	case err != nil:
		return err
	case len(content) > math.MaxInt32:
		return fmt.Errorf("the model takes %d bytes, but an ONNX file can hold only 2 GiB", len(content))
	}
	return modelfile.Replace(path, content)
}

func converted[To, From uint8 | int | int32 | int64 | float32 | float64](values []From) []To {
	result := make([]To, len(values))
	for i, value := range values {
		result[i] = To(value)
	}
	return result
}

func bytesOfEach(texts []string) (result [][]byte) {
	for _, text := range texts {
		result = append(result, []byte(text))
	}
	return result
}
