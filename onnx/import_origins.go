package onnx

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/internal/onnxpb"
)

// role is what a fit does with an initialiser. ONNX stores weights and constants alike.
type role int

const (
	constantRole role = iota
	trainedRole
	bufferRole // saved with the model, but not trained
	maskedRole // a weight with a constant folded in, such as a mask: it is trained, but its zeros stay
)

// The metadata in which PyTorch's dynamo exporter says where the initialisers came from.
const (
	signatureKey  = "pkg.torch.export.ExportedProgram.graph_signature"
	foldedFromKey = "pkg.onnxscript.optimizer.folded_from"
)

var (
	signatureEntry = regexp.MustCompile(`(PARAMETER|BUFFER|CONSTANT_TENSOR)\b.*?target='([^']*)'`)
	parameterEntry = regexp.MustCompile(`(\w+): PARAMETER target='([^']*)'`)
	quotedName     = regexp.MustCompile(`'([^']*)'`)
	// The exporter names a value after the op that made it.
	maskName     = regexp.MustCompile(`^(lifted_tensor|tril|triu|eye|masked_fill)(_\d+)?$`)
	constantName = regexp.MustCompile(`^(val|clone|ones|zeros|full|arange)(_\d+)?$`)
)

// origins is what a file tells about its initialisers.
type origins struct {
	roles       map[string]role     // of the module's own tensors
	parameters  map[string]string   // the module's name for each argument that is a parameter
	foldedFrom  map[string][]string // every value that went into one that the exporter computed, sorted
	layerWeight map[string]bool     // the right factor of a product, or the filters of a convolution
}

func originsIn(g *onnxpb.GraphProto) origins {
	o := origins{map[string]role{}, map[string]string{}, map[string][]string{}, map[string]bool{}}
	for _, entry := range signatureEntry.FindAllStringSubmatch(property(g.MetadataProps, signatureKey), -1) {
		o.roles[entry[2]] = bufferRole
		if entry[1] == "PARAMETER" {
			o.roles[entry[2]] = trainedRole
		}
	}
	for _, entry := range parameterEntry.FindAllStringSubmatch(property(g.MetadataProps, signatureKey), -1) {
		o.parameters[entry[1]] = entry[2]
	}
	for _, value := range g.ValueInfo {
		for _, source := range quotedName.FindAllStringSubmatch(property(value.MetadataProps, foldedFromKey), -1) {
			o.foldedFrom[value.GetName()] = append(o.foldedFrom[value.GetName()], source[1])
		}
	}
	for _, sources := range o.foldedFrom {
		slices.Sort(sources)
	}
	for _, node := range g.Node {
		if slices.Contains([]string{"MatMul", "Gemm", "Conv", "ConvTranspose"}, node.GetOpType()) && len(node.Input) > 1 {
			o.layerWeight[node.Input[1]] = true
		}
	}
	return o
}

func property(entries []*onnxpb.StringStringEntryProto, key string) string {
	for _, entry := range entries {
		if entry.GetKey() == key {
			return entry.GetValue()
		}
	}
	return ""
}

func (o origins) roleOf(name string, v operand) role {
	isScalar := len(v.shape) == 0 || slices.Equal(v.shape, []int{1}) && strings.HasPrefix(name, "val_")
	if v.whole || isScalar || slices.ContainsFunc(v.numbers, func(x float64) bool { return math.IsInf(x, 0) }) {
		return constantRole
	}
	if r, isStated := o.roles[name]; isStated {
		return r
	}
	if len(o.roles) > 0 && o.foldedFrom[name] != nil {
		return o.roleOfFolded(o.foldedFrom[name])
	}
	// The file does not say, so the name and the values must.
	if maskName.MatchString(name) || !o.layerWeight[name] && (constantName.MatchString(name) || looksLikeMask(v)) {
		return bufferRole
	}
	return trainedRole
}

func (o origins) roleOfFolded(sources []string) role {
	switch {
	case !slices.ContainsFunc(sources, func(name string) bool { return o.roles[name] == trainedRole }):
		return bufferRole
	case slices.ContainsFunc(sources, func(name string) bool { return o.roles[name] == bufferRole || maskName.MatchString(name) }):
		return maskedRole
	}
	return trainedRole
}

// looksLikeMask reports whether v is a matrix, or a stack of them, of just two values.
func looksLikeMask(v operand) bool {
	axes := len(v.shape)
	if axes < 2 || v.shape[axes-1] < 2 || v.shape[axes-2] < 2 || v.size() == 0 {
		return false
	}
	low, high := slices.Min(v.numbers), slices.Max(v.numbers)
	return low < high && !slices.ContainsFunc(v.numbers, func(x float64) bool { return x != low && x != high })
}
