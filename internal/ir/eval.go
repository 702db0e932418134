package ir

// Evaluator fills result, which holds zeros, from the values of a node's arguments, which it must not
// change or keep. Those of the table allocate nothing once they have run.
type Evaluator func(result Value, args []Value) error

// Evaluator prepares to compute n, which is no Input, Variable or AssignRows, and no part of a loop.
// What it returns is for one goroutine at a time.
func (n *Node) Evaluator() Evaluator {
	eval, wrap := ops[n.Op].eval(n), types[n.Type].wrap
	if wrap == nil || n.Type == Int64 {
		return eval
	}
	return func(result Value, args []Value) error {
		err := eval(result, args)
		for i, x := range result.Ints {
			result.Ints[i] = wrap(x)
		}
		return err
	}
}

// Eval is the reference evaluator: plain loops in float64, written to be obviously right.
// Given the value of each slot, it returns that of each node, by ID.
func (g *Graph) Eval(slots []Value) ([]Value, error) {
	values := make([]Value, len(g.Nodes))
	for _, n := range g.Nodes {
		var err error
		switch n.Op {
		case Input, Variable:
			values[n.ID] = slots[n.Slot]
		case AssignRows:
			values[n.ID] = NewData[float64](n.Type, n.Shape.Size())
			CopyData(values[n.ID], slots[n.Slot])
			b, whole, part := n.Attr.(*Bounds), values[n.ID], values[n.Args[1].ID]
			eachGathered(b.Shape, b.Axis, values[n.Args[0].ID].Ints, func(inPart, inWhole int) { whole.set(inWhole, part, inPart) })
		default:
			values[n.ID], err = n.Eval(values)
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Eval computes n, which is no Input, Variable or AssignRows, from the values of its arguments, by ID.
func (n *Node) Eval(values []Value) (Value, error) {
	result := NewData[float64](n.Type, n.Shape.Size())
	if n.Op == Scan {
		result = n.Loop().newRecord()
	}
	return result, n.Evaluator()(result, lookUp(values, n.Args))
}
