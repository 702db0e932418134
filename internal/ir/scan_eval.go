package ir

import "slices"

// The reference value of a Scan is a record of every node of the body in every step, and then of the
// final states: the integers in one list and the rest in another.

// recorded returns where in a record a node's steps lie. The step after the last has the final states.
func (l *Loop) recorded(record Value, n *Node) Value {
	before := 0
	for _, other := range l.Body.Nodes[:n.ID] {
		if other.Type.IsInteger() == n.Type.IsInteger() {
			before += (l.Steps + 1) * other.Shape.Size()
		}
	}
	if n.Type.IsInteger() {
		return Value{Ints: record.Ints[before:]}
	}
	return Value{Floats: record.Floats[before:]}
}

func (l *Loop) newRecord() Value {
	sizes := map[bool]int{}
	for _, n := range l.Body.Nodes {
		sizes[n.Type.IsInteger()] += (l.Steps + 1) * n.Shape.Size()
	}
	return Value{Floats: make([]float64, sizes[false]), Ints: make([]int64, sizes[true])}
}

func evalScan(n *Node) Evaluator {
	l := n.Loop()
	return func(record Value, args []Value) error {
		count := args[len(args)-1].Ints[0]
		if err := l.CheckTripCount(count); err != nil {
			return err
		}
		slots := slices.Clone(args)
		for i := range int(count) {
			step := l.StepAt(i, int(count))
			for slot, input := range l.Inputs {
				if l.Roles[slot] == Sequence {
					slots[slot] = args[slot].Part(step, input.Shape.Size())
				}
			}
			values, err := l.Body.Eval(slots)
			if err != nil {
				return err
			}
			for _, inner := range l.Body.Nodes {
				if inner.Op != Scan {
					CopyData(l.recorded(record, inner).Part(step, inner.Shape.Size()), values[inner.ID])
				}
			}
			for slot, next := range l.Next {
				if next != nil {
					slots[slot] = values[next.ID]
				}
			}
		}
		for slot, input := range l.Inputs {
			CopyData(l.recorded(record, input).Part(l.Steps, input.Shape.Size()), slots[slot])
		}
		return nil
	}
}

func evalResult(n *Node) Evaluator {
	l := n.Args[0].Loop()
	return func(result Value, args []Value) error {
		steps := l.recorded(args[0], n.InBody())
		if n.Op == Final {
			steps = steps.Part(l.Steps, result.Len())
		}
		CopyData(result, steps)
		return nil
	}
}
