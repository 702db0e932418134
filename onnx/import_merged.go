package onnx

import (
	"path"
	"regexp"
	"slices"

	"github.com/xigua-nn/xigua/internal/onnxpb"
)

// PyTorch's dynamo exporter stores equal tensors once, such as the gains of two untrained layer norms,
// so they look like tied weights. But each node's metadata still names the parameters that it was given.

const sourceNodeKey = "pkg.torch.onnx.fx_node"

// mostArguments is more than any op with weights has. It bounds the work on a crafted file.
const mostArguments = 16

var argumentName = regexp.MustCompile(`%(\w+)`)

// parametersOf lists the module's parameters that were arguments of a node.
func (o origins) parametersOf(node *onnxpb.NodeProto) (parameters []string) {
	for _, argument := range argumentName.FindAllStringSubmatch(property(node.MetadataProps, sourceNodeKey), mostArguments) {
		if name, isParameter := o.parameters[argument[1]]; isParameter {
			parameters = append(parameters, name)
		}
	}
	return parameters
}

// sourceAmong returns that of the parameters which an initialiser is, or was computed from, if any.
func (o origins) sourceAmong(parameters []string, initialiser string) string {
	for _, name := range parameters {
		_, isFoldedIn := slices.BinarySearch(o.foldedFrom[initialiser], name)
		if name == initialiser || isFoldedIn {
			return name
		}
	}
	return ""
}

// separateMerged gives a step a weight of its own where the file gives it another parameter's.
func (m *Imported) separateMerged(o origins) {
	sources, inFile := map[string]string{}, map[string]bool{}
	for _, step := range m.steps {
		for _, input := range step.inputs {
			if source := o.sourceAmong(step.parameters, input); source != "" && m.stored[input].weight != "" {
				sources[input], inFile[source] = source, true
			}
		}
	}
	for _, step := range m.steps {
		if step.layer != "" { // a batch norm has made its own already
			continue
		}
		lost := slices.DeleteFunc(slices.Clone(step.parameters), func(name string) bool { return inFile[name] })
		for i, input := range step.inputs {
			if len(lost) == 0 || sources[input] == "" || o.sourceAmong(step.parameters, input) != "" {
				continue
			}
			name := counterpart(sources[input], lost)
			if input != sources[input] { // it has another form, such as the transpose
				name += "." + input
			}
			if other, isTaken := m.stored[name]; isTaken && other.mergedInto != input {
				continue
			}
			own := m.stored[input]
			own.weight, own.mergedInto = name, input
			m.stored[name], step.inputs[i] = own, name
		}
	}
}

// counterpart picks the candidate that ends as name does, such as a ".bias" for a ".bias", or else the first.
func counterpart(name string, candidates []string) string {
	i := slices.IndexFunc(candidates, func(candidate string) bool { return path.Ext(candidate) == path.Ext(name) })
	return candidates[max(i, 0)]
}
