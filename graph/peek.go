package graph

import (
	"fmt"
	"reflect"
	"strings"
	"unsafe"

	"gorgonia.org/gorgonia"
)

// This file reads what gorgonia does not export. A test guards every name in it.

var (
	childrenOffset = nodeField("children")
	valueOffset    = nodeField("boundTo")
	nameOffset     = nodeField("name")
)

func nodeField(name string) uintptr {
	field, _ := reflect.TypeFor[gorgonia.Node]().FieldByName(name)
	return field.Offset
}

// children returns n's operands. ExprGraph.From gives another node's once any node was removed.
func children(n *gorgonia.Node) gorgonia.Nodes {
	return *(*gorgonia.Nodes)(unsafe.Add(unsafe.Pointer(n), childrenOffset))
}

// givenName is the name that n was given, if any. Node.Name makes one up.
func givenName(n *gorgonia.Node) string { return *(*string)(unsafe.Add(unsafe.Pointer(n), nameOffset)) }

// bind sets n's value, or clears it, and drops any gradient buffer that another machine left on it.
func bind(n *gorgonia.Node, v gorgonia.Value) {
	*(*gorgonia.Value)(unsafe.Add(unsafe.Pointer(n), valueOffset)) = v
}

// opFields gives access to the fields of one of gorgonia's ops.
type opFields struct{ reflect.Value }

func fieldsOf(n *gorgonia.Node) opFields { return opFields{reflect.Indirect(reflect.ValueOf(n.Op()))} }

func (f opFields) int(name string) int   { return int(f.FieldByName(name).Int()) }
func (f opFields) bool(name string) bool { return f.FieldByName(name).Bool() }

func (f opFields) ints(name string) []int {
	field := f.FieldByName(name)
	values := make([]int, field.Len())
	for i := range values {
		values[i] = int(field.Index(i).Int())
	}
	return values
}

// readTarget returns where a gorgonia.Read node puts its value.
func readTarget(n *gorgonia.Node) *gorgonia.Value {
	return (*gorgonia.Value)(fieldsOf(n).FieldByName("into").UnsafePointer())
}

var productKinds = [...]string{"matmul", "matvec", "dot", "outer", "batched matmul"}

// kindOf names n's op: "+", "tanh", "matmul", "sumOp". An op from another package goes by its type.
func kindOf(n *gorgonia.Node) string {
	if n.Op() == nil {
		return "input"
	}
	fields := fieldsOf(n)
	switch name := fields.Type().Name(); {
	case fields.Type().PkgPath() != "gorgonia.org/gorgonia":
		return fields.Type().String()
	case name == "elemBinOp" || name == "elemUnaryOp":
		return strings.Fields(n.Op().String())[0]
	case name == "linAlgBinOp":
		return productKinds[fields.Field(0).Uint()]
	default:
		return name
	}
}

// describe names a node for a message, with its shape: tanh(hidden) of shape (32, 64).
func describe(n *gorgonia.Node) string {
	return fmt.Sprintf("%s of shape %v", expression(n, 2), shapeOf(n))
}

func expression(n *gorgonia.Node, depth int) string {
	switch {
	case givenName(n) != "":
		return givenName(n)
	case n.Op() == nil:
		return "an unnamed input"
	case depth == 0:
		return "…"
	}
	var operands []string
	for _, child := range children(n) {
		operands = append(operands, expression(child, depth-1))
	}
	return fmt.Sprintf("%s(%s)", strings.TrimSuffix(kindOf(n), "Op"), strings.Join(operands, ", "))
}

// recovered turns a panic, which is how gorgonia reports many mistakes, into an error.
func recovered(err *error) {
	if r := recover(); r != nil && *err == nil {
		*err = fmt.Errorf("%v", r)
	}
}
