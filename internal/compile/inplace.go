package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// A result that overwrites what it is computed from finds those lines in the cache, and needs no more memory.

// operandUnder returns a free matrix that an element-wise node can overwrite tile by tile, or nil. Every
// other read of a tile must come first: in the node's own stage, and in those that may run beside it.
func (mem *memory[T]) operandUnder(n *ir.Node, s *stage, moment []*stage, users [][]*ir.Node, isFree func(*Matrix[T]) bool) *Matrix[T] {
	if isHead(n) {
		return nil
	}
	earlier := []*ir.Node{n} // what n is computed from within the stage
	for i := 0; i < len(earlier) && i < lookAhead; i++ {
		for _, arg := range earlier[i].Args {
			if arg != s.head && !slices.Contains(earlier, arg) && slices.Contains(s.nodes, arg) {
				earlier = append(earlier, arg)
			}
		}
	}
	readsTooLate := func(x *ir.Node) func(*ir.Node) bool {
		return func(user *ir.Node) bool {
			i := slices.IndexFunc(moment, func(other *stage) bool { return slices.Contains(other.nodes, user) })
			if i < 0 || moment[i] == s {
				return i >= 0 && !slices.Contains(earlier, user)
			}
			isSameChain := s.split == byRows && moment[i].split == byRows
			for k, arg := range user.Args {
				isSameChain = isSameChain && (arg != x || moment[i].readsOwnShare(user, k))
			}
			return !isSameChain
		}
	}
	for _, user := range earlier {
		for _, x := range user.Args {
			if m := mem.of[x.ID]; m != nil && isFree(m) && !slices.Contains(s.nodes, x) && !slices.ContainsFunc(users[x.ID], readsTooLate(x)) {
				return m
			}
		}
	}
	return nil
}

// sequenceUnder returns, for a Stack, a free sequence of its loop that it can overwrite step by step, or nil.
// So a gradient's loop needs no memory beyond the activations. It takes the nearest that the result is computed
// from, which is likely to be read for the last time just before.
func (mem *memory[T]) sequenceUnder(n *ir.Node, isFree func(*Matrix[T]) bool) *Matrix[T] {
	if n.Op != ir.Stack {
		return nil
	}
	scan, seen := n.Args[0], map[*ir.Node]bool{}
	for queue := []*ir.Node{n.InBody()}; len(queue) > 0; queue = queue[1:] {
		switch x := queue[0]; {
		case seen[x]:
		case x.Op.IsElementwise():
			seen[x], queue = true, append(queue, x.Args...)
		case x.Op == ir.Input && scan.Loop().Roles[x.Slot] == ir.Sequence:
			arg := scan.Args[x.Slot]
			isBoundOnce := slices.Index(scan.Args, arg) == x.Slot && !slices.Contains(scan.Args[x.Slot+1:], arg)
			if isBoundOnce && x.Shape.Equal(n.InBody().Shape) && isFree(mem.of[arg.ID]) {
				return mem.of[arg.ID]
			}
		}
	}
	return nil
}
