package onnx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/onnxpb"
	"google.golang.org/protobuf/proto"
)

// The versions of ONNX's operator set whose meaning the rules follow.
const oldestImportOpset, newestImportOpset = 11, 26

// importStep is a node of the file.
type importStep struct {
	op, output string
	inputs     []string // an empty name is an optional input that is left out
	attributes map[string]*onnxpb.AttributeProto
	tensor     operand  // the value of its tensor attribute, if it has one
	layer      string   // what the parameters of a BatchNormalization are named after
	parameters []string // of the exported module, that the file says it was given
}

func (s importStep) String() string { return fmt.Sprintf("the %s that gives %q", s.op, s.output) }

// importWithin reads a model of at most so many numbers, and declares it once to check it.
func importWithin(r io.Reader, folder string, limit int) (*Imported, error) {
	file, err := decodeImport(r)
	if err != nil {
		return nil, err
	}
	m, g := &Imported{stored: map[string]operand{}, limit: limit}, file.Graph
	tensors := &tensorReader{allowance{limit: limit}, folder}
	origins := originsIn(g)
	if err := m.readSteps(g, tensors, origins); err != nil {
		return nil, err
	}
	if err := m.readOpset(file); err != nil {
		return nil, err
	}
	for _, t := range g.Initializer {
		v, err := tensors.read(t)
		if err != nil {
			return nil, fmt.Errorf("initialiser %q: %w", t.GetName(), err)
		}
		if _, twice := m.stored[t.GetName()]; twice || t.GetName() == "" {
			return nil, fmt.Errorf("initialiser %q has no name of its own", t.GetName())
		}
		v.role = origins.roleOf(t.GetName(), v)
		if v.role != constantRole {
			v.weight = t.GetName()
		}
		m.stored[t.GetName()] = v
	}
	if err := m.readPorts(g); err != nil {
		return nil, err
	}
	if err := m.checkNames(); err != nil {
		return nil, err
	}
	m.dropUnused()
	m.prepareWeights()
	m.separateMerged(origins)
	if err := m.try(); err != nil {
		return nil, err
	}
	return m, nil
}

func decodeImport(r io.Reader) (*onnxpb.ModelProto, error) {
	encoded, err := io.ReadAll(io.LimitReader(r, maxImportBytes+1))
	if err != nil {
		return nil, err
	}
	if len(encoded) > maxImportBytes {
		return nil, fmt.Errorf("the file is over the limit of %d bytes", maxImportBytes)
	}
	file := &onnxpb.ModelProto{}
	if err = countParts(encoded, file.ProtoReflect().Descriptor(), 0, new(int)); err == nil {
		err = proto.Unmarshal(encoded, file)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("this is no ONNX model, or a damaged one: %w", err)
	case len(file.GetGraph().GetOutput()) == 0:
		return nil, errors.New("this is no ONNX model, or a damaged one: it has no graph with an output")
	case len(file.Graph.SparseInitializer) > 0:
		return nil, cannotImport("a sparse initialiser")
	case len(file.Graph.Node)+len(file.Graph.Input)+len(file.Graph.Output) > maxImportNodes:
		return nil, fmt.Errorf("the graph is over the limit of %d nodes", maxImportNodes)
	}
	return file, nil
}

func isStandardDomain(domain string) bool { return domain == "" || domain == "ai.onnx" }

func (m *Imported) readOpset(file *onnxpb.ModelProto) error {
	i := slices.IndexFunc(file.OpsetImport, func(set *onnxpb.OperatorSetIdProto) bool { return isStandardDomain(set.GetDomain()) })
	if i < 0 {
		return errors.New("the model does not say which opset it uses")
	}
	version := file.OpsetImport[i].GetVersion()
	if version < oldestImportOpset || version > newestImportOpset {
		return cannotImport("opset %d, which is not from %d to %d,", version, oldestImportOpset, newestImportOpset)
	}
	m.opset = int(version)
	return nil
}

func (m *Imported) readSteps(g *onnxpb.GraphProto, tensors *tensorReader, origins origins) error {
	var unknown []string
	used := map[string]bool{}
	for _, node := range g.Node {
		if !isStandardDomain(node.GetDomain()) {
			unknown = append(unknown, node.GetDomain()+"."+node.GetOpType())
		} else if opRules[node.GetOpType()].declare == nil {
			unknown = append(unknown, node.GetOpType())
		}
		for _, name := range node.Input {
			used[name] = name != ""
		}
	}
	if slices.Sort(unknown); len(unknown) > 0 { // all at once, so that the user need not find them one by one
		return cannotImport("the op %s", strings.Join(slices.Compact(unknown), ", and the op "))
	}
	for _, output := range g.Output {
		used[output.GetName()] = true
	}
	for _, node := range g.Node {
		if len(node.Output) == 0 {
			return fmt.Errorf("a %s has no output", node.GetOpType())
		}
		step := importStep{op: node.GetOpType(), output: node.Output[0], inputs: node.Input, parameters: origins.parametersOf(node)}
		if i := slices.IndexFunc(node.Output[1:], func(name string) bool { return used[name] }); i >= 0 {
			return fmt.Errorf("%v: %w", step, cannotImport("its further output %q", node.Output[i+1]))
		}
		if err := step.read(node, tensors); err != nil {
			return fmt.Errorf("%v: %w", step, err)
		}
		m.steps = append(m.steps, step)
	}
	return nil
}

// read holds a node against its rule, and takes its attributes.
func (s *importStep) read(node *onnxpb.NodeProto, tensors *tensorReader) (err error) {
	rule := opRules[s.op]
	if len(s.inputs) < rule.least || len(s.inputs) > rule.most || slices.Contains(s.inputs[:rule.least], "") {
		return fmt.Errorf("it needs from %d to %d inputs, but has %q", rule.least, rule.most, s.inputs)
	}
	s.attributes = map[string]*onnxpb.AttributeProto{}
	for _, a := range node.Attribute {
		switch name := a.GetName(); {
		case !slices.Contains(strings.Fields(rule.attributes), name) || a.GetRefAttrName() != "":
			return cannotImport("the attribute %q", name)
		case s.attributes[name] != nil:
			return fmt.Errorf("it has the attribute %q twice", name)
		case a.GetType() == onnxpb.AttributeProto_TENSOR:
			if s.tensor, err = tensors.read(cmp.Or(a.T, &onnxpb.TensorProto{})); err != nil {
				return err
			}
			a.T = nil
		}
		s.attributes[a.GetName()] = a
	}
	return nil
}

func (m *Imported) readPorts(g *onnxpb.GraphProto) error {
	for _, input := range g.Input {
		if _, isStored := m.stored[input.GetName()]; isStored {
			continue
		}
		shape, err := importedInputShape(input.GetType().GetTensorType())
		if err != nil {
			return fmt.Errorf("input %q: %w", input.GetName(), err)
		}
		m.inputs = append(m.inputs, Port{input.GetName(), shape})
	}
	for _, output := range g.Output {
		m.outputs = append(m.outputs, Port{Name: output.GetName()})
	}
	return nil
}

func importedInputShape(t *onnxpb.TypeProto_Tensor) ([]int, error) {
	if t.GetShape() == nil {
		return nil, cannotImport("an input that is no tensor with a shape")
	}
	if kind, err := storedTypeOf(t.GetElemType()); err != nil || kind.whole {
		return nil, cannotImport("an input of type %v", onnxpb.TensorProto_DataType(t.GetElemType()))
	}
	var shape []int64
	for axis, dim := range t.Shape.Dim {
		_, fixed := dim.Value.(*onnxpb.TensorShapeProto_Dimension_DimValue)
		switch length := dim.GetDimValue(); {
		case fixed && length == 0:
			return nil, cannotImport("an empty tensor")
		case length < 1 && axis > 0:
			return nil, cannotImport("an open length %q on axis %d, not the first,", dim.GetDimParam(), axis)
		}
		shape = append(shape, max(dim.GetDimValue(), 0))
	}
	return clampedInts(shape), nil
}

// checkNames makes sure that each tensor is given once, and before it is used.
func (m *Imported) checkNames() error {
	given := map[string]bool{"": true}
	for name := range m.stored {
		given[name] = true
	}
	var sources []importStep
	for _, port := range m.inputs {
		sources = append(sources, importStep{op: "input", output: port.Name})
	}
	for _, step := range append(sources, m.steps...) {
		if i := slices.IndexFunc(step.inputs, func(name string) bool { return !given[name] }); i >= 0 {
			return fmt.Errorf("%v needs %q, which nothing before it gives", step, step.inputs[i])
		}
		if given[step.output] {
			return fmt.Errorf("%v does not give a new name", step)
		}
		given[step.output] = true
	}
	for _, port := range m.outputs {
		if !given[port.Name] || port.Name == "" {
			return fmt.Errorf("nothing gives the output %q", port.Name)
		}
	}
	return nil
}

// dropUnused keeps the steps that lead to an output, since the weights of others have no gradient.
func (m *Imported) dropUnused() {
	needed := map[string]bool{}
	for _, port := range m.outputs {
		needed[port.Name] = true
	}
	for _, step := range slices.Backward(m.steps) {
		for _, name := range step.inputs {
			needed[name] = needed[name] || needed[step.output]
		}
	}
	m.steps = slices.DeleteFunc(m.steps, func(step importStep) bool { return !needed[step.output] })
}
