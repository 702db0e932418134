package translate

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gorgonia.org/gorgonia"
)

// This file reads what gorgonia does not export.

var (
	nodeChildren = fieldOf[gorgonia.Node, gorgonia.Nodes]("children")
	nodeValue    = fieldOf[gorgonia.Node, gorgonia.Value]("boundTo")
	nodeGroup    = fieldOf[gorgonia.Node, string]("group")
	nodeName     = fieldOf[gorgonia.Node, string]("name")
	nodeHash     = fieldOf[gorgonia.Node, uint32]("hash")
	nodeHashed   = fieldOf[gorgonia.Node, bool]("hashed")
	graphByID    = fieldOf[gorgonia.ExprGraph, map[int64]int]("byID")
	graphByHash  = fieldOf[gorgonia.ExprGraph, map[uint32]*gorgonia.Node]("byHash")
)

// field is the offset of an F within an S.
type field[S, F any] uintptr

// fieldOf stops the program as it starts if there is no such field, since any offset would then
// point at other memory.
func fieldOf[S, F any](name string) field[S, F] {
	owner, want := reflect.TypeFor[S](), reflect.TypeFor[F]()
	found, ok := owner.FieldByName(name)
	if !ok || found.Type != want || len(found.Index) > 1 {
		panic(unsupported("%v has no field %s of type %v", owner, name, want))
	}
	return field[S, F](found.Offset)
}

func (f field[S, F]) in(owner *S) *F { return (*F)(unsafe.Add(unsafe.Pointer(owner), f)) }

func unsupported(format string, args ...any) error {
	return fmt.Errorf("xigua needs gorgonia v0.9.18, but in this version "+format, args...)
}

// Children returns n's operands. ExprGraph.From gives another node's once any node was removed.
func Children(n *gorgonia.Node) gorgonia.Nodes { return *nodeChildren.in(n) }

// GivenName is the name that n was given, if any. Node.Name makes one up.
func GivenName(n *gorgonia.Node) string { return *nodeName.in(n) }

// InGroup reports whether [AddToGroup] or gorgonia.WithGroupName put n into a group.
func InGroup(n *gorgonia.Node, group string) bool {
	return slices.Contains(strings.Fields(*nodeGroup.in(n)), group)
}

// AddToGroup is gorgonia.WithGroupName for a node that may be in another group too.
func AddToGroup(n *gorgonia.Node, group string) {
	if groups := nodeGroup.in(n); !InGroup(n, group) {
		*groups = strings.TrimSpace(*groups + " " + group)
	}
}

// Bind sets n's value, or clears it, and drops any gradient buffer that another machine left on it.
func Bind(n *gorgonia.Node, v gorgonia.Value) { *nodeValue.in(n) = v }

// Fields gives access to the fields of an op.
type Fields struct{ value reflect.Value }

// FieldsOf returns the fields of n's op.
func FieldsOf(n *gorgonia.Node) Fields { return fieldsOf(n.Op()) }

func fieldsOf(op any) Fields {
	value := reflect.ValueOf(op)
	if value.Kind() != reflect.Pointer { // copy it, so that its fields have addresses
		value = reflect.New(value.Type())
		value.Elem().Set(reflect.ValueOf(op))
	}
	return Fields{value.Elem()}
}

func (f Fields) named(name string) reflect.Value {
	found := f.value.FieldByName(name)
	if !found.IsValid() {
		panic(unsupported("%v has no field %s", f.value.Type(), name))
	}
	return found
}

// Int returns a field that is a whole number.
func (f Fields) Int(name string) int { return int(f.named(name).Int()) }

// Bool returns a field that is true or false.
func (f Fields) Bool(name string) bool { return f.named(name).Bool() }

// flag returns a function that reads such a field of an op that may change.
func (f Fields) flag(name string) func() bool { return f.named(name).Bool }

// Ints returns a field that is a list of whole numbers.
func (f Fields) Ints(name string) []int {
	list := f.named(name)
	values := make([]int, list.Len())
	for i := range values {
		values[i] = int(list.Index(i).Int())
	}
	return values
}

// get returns any field.
func (f Fields) get(name string) any {
	found := f.named(name)
	return reflect.NewAt(found.Type(), found.Addr().UnsafePointer()).Elem().Interface()
}

// ReadTarget returns where a gorgonia.Read node puts its value.
func ReadTarget(n *gorgonia.Node) *gorgonia.Value { return FieldsOf(n).get("into").(*gorgonia.Value) }

var productKinds = [...]string{"matmul", "matvec", "dot", "outer", "batched matmul"}

// KindOf names n's op: "+", "tanh", "matmul", "sumOp". A user's op goes by its package and type.
func KindOf(n *gorgonia.Node) string {
	if n.Op() == nil {
		return "input"
	}
	switch op := typeOf(n.Op()); {
	case !isGorgonias(n.Op()) && op.PkgPath() != reflect.TypeFor[Fields]().PkgPath():
		return op.String()
	case op.Name() == "elemBinOp":
		return operatorName(reflect.ValueOf(n.Op()).Field(0).Elem().Field(0).Uint(), n.Op())
	case op.Name() == "elemUnaryOp":
		return operatorName(uint64(reflect.ValueOf(n.Op()).Field(0).Elem().Pointer()), n.Op())
	case op.Name() == "linAlgBinOp":
		return productKinds[reflect.ValueOf(n.Op()).Field(0).Uint()]
	default:
		return op.Name()
	}
}

// operatorNames saves printing an op each time. Gorgonia numbers its binary operators, and keeps the unary
// ones in variables, so the key is a number or an address.
var operatorNames sync.Map

func operatorName(key uint64, op gorgonia.Op) string {
	name, known := operatorNames.Load(key)
	if !known {
		name = strings.Fields(op.String())[0]
		operatorNames.Store(key, name)
	}
	return name.(string)
}

func typeOf(op gorgonia.Op) reflect.Type {
	if t := reflect.TypeOf(op); t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return reflect.TypeOf(op)
}

func isGorgonias(op gorgonia.Op) bool { return typeOf(op).PkgPath() == "gorgonia.org/gorgonia" }

// Describe names a node for a message, with its shape: tanh(hidden) of shape (32, 64).
func Describe(n *gorgonia.Node) string {
	return fmt.Sprintf("%s of shape %v", Expression(n, 2), ShapeOf(n))
}

// Expression spells out how n is computed, to so many levels.
func Expression(n *gorgonia.Node, depth int) string {
	switch {
	case GivenName(n) != "":
		return GivenName(n)
	case n.Op() == nil:
		return "an unnamed input"
	case depth == 0:
		return "…"
	case KindOf(n) == "stabilisedOp":
		return fmt.Sprintf("%v(%s)", n.Op(), Expression(Children(n)[0], depth-1))
	}
	var operands []string
	for _, child := range Children(n) {
		operands = append(operands, Expression(child, depth-1))
	}
	return fmt.Sprintf("%s(%s)", strings.TrimSuffix(NameOf(n), "Op"), strings.Join(operands, ", "))
}

// Recover turns a panic, which is how gorgonia reports many mistakes, into an error.
func Recover(err *error) {
	if r := recover(); r != nil && *err == nil {
		*err = fmt.Errorf("%v", r)
	}
}
