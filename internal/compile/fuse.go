package compile

import (
	"cmp"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// stage is one sweep over a matrix. Its head, if it has one, needs its arguments whole. The other
// nodes are element-wise and have the same shape, so they run on a tile while it is in registers.
type stage struct {
	index int
	shape ir.Shape
	head  *ir.Node
	split split
	nodes []*ir.Node // all of them, by ID but with Assigns last
}

// isHead reports whether n cannot be computed from a tile of each argument.
func isHead(n *ir.Node) bool {
	return n.Op == ir.Input || !n.Op.IsLeaf() && (!hasTileOp(n.Op) || n.Type.IsInteger())
}

// onTiles reports whether the stage holds its results in the tile.
func (s *stage) onTiles() bool { return s.head == nil || readsRows(s.head) }

// hasEpilogue reports whether more nodes can join the stage.
func (s *stage) hasEpilogue() bool { return s.onTiles() && !isDeep(s.head) }

func (s *stage) isTranspose() bool { return s.head != nil && s.head.Op == ir.Transpose }

func (s *stage) isInput() bool { return s.head != nil && s.head.Op == ir.Input && !s.runsInGo() }

// isLoop reports whether the stage is a Scan. Its other nodes are then the results.
func (s *stage) isLoop() bool { return s.head != nil && s.head.Op == ir.Scan }

func (s *stage) assignsRows() bool { return s.head != nil && s.head.Op == ir.AssignRows }

func (s *stage) runsInGo() bool { return s.head != nil && isPlain(s.head) }

// isPlain reports whether n has no kernel, and runs as a loop in Go.
func isPlain(n *ir.Node) bool {
	return isHead(n) && !readsRows(n) && n.Op != ir.Transpose && (n.Op != ir.Input || n.Type.IsInteger())
}

type fuser struct {
	stages  []*stage
	users   [][]*ir.Node
	home    []*stage // by node ID
	waiting []bool   // by node ID: it will go wherever its one user goes
	depth   []int    // by node ID: see visitingOrder
	after   []*stage // by node ID: the last stage that a waiting node needs
}

// fuse groups the nodes into stages, in the order in which they run.
func fuse(g *ir.Graph) []*stage {
	size := len(g.Nodes)
	f := &fuser{users: g.Users(), home: make([]*stage, size), waiting: make([]bool, size), after: make([]*stage, size)}
	isOutput := make([]bool, size)
	for _, n := range g.Outputs {
		isOutput[n.ID] = true
	}
	var order []*ir.Node
	order, f.depth = visitingOrder(g)
	for _, n := range order {
		last := f.lastNeeded(n)
		switch {
		case n.Op == ir.Final || n.Op == ir.Stack:
			f.place(n, last)
		case n.Op == ir.AssignRows && len(f.users[n.ID]) == 0: // others may still read the old rows
		case isHead(n):
			f.newStage(n).head = n
		case last != nil && last.hasEpilogue() && last.shape.Equal(n.Shape) && (isOutput[n.ID] || !f.isBetterLate(n)):
			f.place(n, last)
		case !isOutput[n.ID] && f.canWait(n):
			f.waiting[n.ID], f.after[n.ID] = true, last
		case f.canShareNewest(n):
			f.place(n, f.stages[len(f.stages)-1])
		default:
			f.newStage(n)
		}
	}
	for _, s := range f.stages {
		slices.SortFunc(s.nodes, func(a, b *ir.Node) int { return a.ID - b.ID })
	}
	f.placeAssigns(g)
	return f.stages
}

// visitingOrder sorts the nodes by how many heads lie behind them, so that what an epilogue needs
// from elsewhere is ready before its product starts. Among equals, those that feed no further head
// come last: a weight's update then follows the products that read the old weight.
func visitingOrder(g *ir.Graph) (order []*ir.Node, depth []int) {
	depth = make([]int, len(g.Nodes))
	isFinal := slices.Repeat([]int{1}, len(g.Nodes))
	for _, n := range g.Nodes {
		for _, arg := range n.Args {
			depth[n.ID] = max(depth[n.ID], depth[arg.ID])
		}
		switch {
		case n.Op == ir.Input:
			depth[n.ID] = -1 // first, so that the memory is on its way while the rest starts
		case isHead(n):
			depth[n.ID]++
		}
		if n.Op == ir.Input || !n.Op.IsLeaf() && n.Op != ir.Assign {
			order = append(order, n)
		}
	}
	for _, n := range slices.Backward(g.Nodes) {
		for _, arg := range n.Args {
			if isHead(n) || isFinal[n.ID] == 0 {
				isFinal[arg.ID] = 0
			}
		}
	}
	rank := func(n *ir.Node) int {
		if readsItsRow(n) && n.Op != ir.Export { // it reads little, and its operand may then be overwritten
			return -1
		}
		return isFinal[n.ID]
	}
	slices.SortStableFunc(order, func(a, b *ir.Node) int {
		return cmp.Or(depth[a.ID]-depth[b.ID], rank(a)-rank(b))
	})
	return order, depth
}

// lastNeeded returns the last stage that computes something which n needs, or nil.
func (f *fuser) lastNeeded(n *ir.Node) (last *stage) {
	for _, arg := range n.Args {
		if s := cmp.Or(f.home[arg.ID], f.after[arg.ID]); s != nil && (last == nil || s.index > last.index) {
			last = s
		}
	}
	return last
}

// canShareNewest reports whether the newest stage is a plain sweep of n's shape.
func (f *fuser) canShareNewest(n *ir.Node) bool {
	newest := len(f.stages) - 1
	return newest >= 0 && f.stages[newest].head == nil && f.stages[newest].shape.Equal(n.Shape)
}

// isBetterLate reports whether n is large, can wait, and needs only what is stored anyway, as the
// derivative of an activation does. Computed now, it might have to be stored too.
func (f *fuser) isBetterLate(n *ir.Node) bool {
	isFresh := func(arg *ir.Node) bool {
		isLater := func(user *ir.Node) bool { return f.depth[user.ID] > f.depth[arg.ID] }
		return f.home[arg.ID] != nil && !slices.ContainsFunc(f.users[arg.ID], isLater)
	}
	return n.Shape.Size() > level1Bytes/16 && f.canWait(n) && !slices.ContainsFunc(n.Args, isFresh)
}

// canWait reports whether n has one user, in whose sweep it can be computed.
func (f *fuser) canWait(n *ir.Node) bool {
	users := f.users[n.ID]
	user := users[0]
	return user == users[len(users)-1] && !isHead(user) && user.Op != ir.Assign && user.Shape.Equal(n.Shape)
}

func (f *fuser) newStage(first *ir.Node) *stage {
	s := &stage{index: len(f.stages), shape: first.Shape}
	f.stages = append(f.stages, s)
	f.place(first, s)
	return s
}

func (f *fuser) place(n *ir.Node, s *stage) {
	f.home[n.ID], f.waiting[n.ID] = s, false
	s.nodes = append(s.nodes, n)
	for _, arg := range n.Args {
		if f.waiting[arg.ID] {
			f.place(arg, s)
		}
	}
}

// placeAssigns updates each variable in the sweep that computes its new value, unless the old
// value is needed later. Then the new one is copied in at the end.
func (f *fuser) placeAssigns(g *ir.Graph) {
	readers := map[int][]*ir.Node{}
	for _, n := range g.Nodes {
		if n.Op == ir.Variable {
			readers[n.Slot] = f.users[n.ID]
		}
	}
	for _, n := range g.Nodes {
		if n.Op != ir.Assign && n.Op != ir.AssignRows || f.home[n.ID] != nil {
			continue
		}
		if isHead(n) {
			f.newStage(n).head = n
			continue
		}
		s := f.home[n.Args[0].ID]
		tooLate := func(reader *ir.Node) bool { return reader == s.head || f.home[reader.ID].index > s.index }
		if s != nil && s.hasEpilogue() && !slices.ContainsFunc(readers[n.Slot], tooLate) {
			f.place(n, s)
		} else {
			f.newStage(n)
		}
	}
}
