package compile

import (
	"math/bits"
	"sync"

	"github.com/xigua-nn/xigua/internal/ir"
)

// Attention runs in the manner of FlashAttention. A thread takes one head of one example, and its queries
// a block at a time. It holds the scores of that block alone, and the gradient computes them again, so memory is linear in the
// length. Keys that no query of a block sees cost nothing. attention_blocks.go has the arithmetic.

// attentionBlock is the most queries, and keys, in a block. Its scores then stay in the level-1 cache.
const attentionBlock = 64

func isAttention(n *ir.Node) bool {
	if n == nil || n.Op != ir.Call || n.Function().Of == nil {
		return false
	}
	op := n.Function().Of.Op
	return op == ir.Attention || op == ir.AttentionGradient
}

// headsOf counts the heads of all the examples, which are the units of work.
func headsOf(n *ir.Node) int {
	s := n.Function().Of.AttentionSizes()
	return s.Examples * s.Heads
}

func costOfAttention(n *ir.Node, t target) int {
	s, products := n.Function().Of.AttentionSizes(), 2
	if n.Function().Of.Op == ir.AttentionGradient {
		products = 5
	}
	return headsOf(n) * products * costOf(ir.MatMul, ir.Shape{s.Keys, s.Queries}, s.Width+t.lanes, t)
}

// attention is the code of an Attention or an AttentionGradient.
type attention[T Float] struct {
	ir.AttentionSizes
	args   []*Matrix[T]
	result *Matrix[T]
}

// attentionPools has a sync.Pool of *attentionBlocks for each blockSizes. So all layers and plans share that
// memory, and a core mostly gets back what is still in its cache.
var attentionPools sync.Map

func (p *Plan[T]) attend(n *ir.Node, heads interval) func() {
	a := &attention[T]{AttentionSizes: n.Function().Of.AttentionSizes(), result: p.mem.of[n.ID]}
	for _, arg := range n.Args {
		a.args = append(a.args, p.mem.of[arg.ID])
	}
	sizes := a.blockSizes(p.target)
	sizes.isGradient = n.Function().Of.Op == ir.AttentionGradient
	known, _ := attentionPools.LoadOrStore(sizes, &sync.Pool{New: func() any { return newAttentionBlocks[T](sizes) }})
	pool := known.(*sync.Pool)
	return func() {
		b := pool.Get().(*attentionBlocks[T])
		for head := heads.from; head < heads.to; head++ {
			a.runHead(b, head/a.Heads, head%a.Heads)
		}
		pool.Put(b)
	}
}

// blockSizes rounds the sizes up, so that many lengths share one set of plans.
func (a *attention[T]) blockSizes(t target) blockSizes {
	const keyMultiple = 8
	t.threads = 1
	s := blockSizes{target: t, width: a.Width, queryCount: min(attentionBlock, roundUp(a.Queries, t.lanes)), keyCount: min(attentionBlock, roundUp(a.Keys, keyMultiple))}
	if a.Queries == 1 { // as in generating: the compiler then lays the lanes along the features
		s.queryCount = 1
	}
	s.keyBlocks = 1 << bits.Len(uint((a.Keys-1)/s.keyCount))
	s.maskRows = a.MaskRows
	if a.MaskRows > 1 {
		s.maskRows = s.queryCount
	}
	return s
}

// headRows is one head's vectors for some steps, which lie so many elements apart in a matrix.
type headRows[T Float] struct {
	*Matrix[T]
	first, stride int
}

// skip leaves out so many steps.
func (h headRows[T]) skip(steps int) headRows[T] {
	h.first += steps * h.stride
	return h
}

// copyTo fills the first rows of a block, and clears those up to end.
func (h headRows[T]) copyTo(block *Matrix[T], rows, end int) {
	h.exchange(block, rows, false)
	clear(block.data[rows*block.pitch : end*block.pitch])
}

func (h headRows[T]) copyFromBlock(block *Matrix[T], rows int) { h.exchange(block, rows, true) }

// exchange copies to or from a block. It goes down a panel at a time, which is how a cache lies in memory.
func (h headRows[T]) exchange(block *Matrix[T], rows int, isFromBlock bool) {
	rowsAtOnce := rows
	if h.stride%h.cols != 0 { // the matrix has another shape, so each row starts in another column
		rowsAtOnce = 1
	}
	pitch := h.stride / h.cols * h.pitch
	for first := 0; first < rows; first += rowsAtOnce {
		for col := 0; col < block.cols; {
			at := h.cursorAt(h.first + first*h.stride + col)
			length := min(block.cols-col, len(h.from(at)))
			own, theirs := h.data[h.offsetAt(at):], block.data[first*block.pitch+col:]
			if isFromBlock {
				copyRows(own, pitch, theirs, block.pitch, rowsAtOnce, length)
			} else {
				copyRows(theirs, block.pitch, own, pitch, rowsAtOnce, length)
			}
			col += length
		}
	}
}

func copyRows[T Float](to []T, toPitch int, from []T, fromPitch, rows, length int) {
	for row := range rows {
		copy(to[row*toPitch:][:length], from[row*fromPitch:])
	}
}

func (a *attention[T]) rowsOf(m *Matrix[T], example, head, heads int) headRows[T] {
	return headRows[T]{m, example*(m.Size()/a.Examples) + head*a.Width, heads * a.Width}
}

func (a *attention[T]) runHead(b *attentionBlocks[T], example, head int) {
	ownRows := func(m *Matrix[T]) headRows[T] { return a.rowsOf(m, example, head, a.Heads) }
	seen := 0
	for query := range a.Queries {
		seen = max(seen, a.keysSeenBy(query))
	}
	end, keyHead := roundUp(seen, b.keyCount), head*a.KeyHeads/a.Heads
	a.rowsOf(a.args[ir.Keys], example, keyHead, a.KeyHeads).copyTo(b.keys, seen, end)
	a.rowsOf(a.args[ir.Values], example, keyHead, a.KeyHeads).copyTo(b.values, seen, end)
	if b.isGradient {
		clear(b.keyGrads.data[:max(end, a.Keys)*b.keyGrads.pitch])
		clear(b.valueGrads.data[:max(end, a.Keys)*b.valueGrads.pitch])
	}
	for first := 0; first < a.Queries; first += b.queryCount {
		count := min(b.queryCount, a.Queries-first)
		ownRows(a.args[ir.Queries]).skip(first).copyTo(b.queries, count, b.queryCount)
		if b.isGradient {
			ownRows(a.args[len(a.args)-2]).skip(first).copyTo(b.outputs, count, b.queryCount)
			ownRows(a.args[len(a.args)-1]).skip(first).copyTo(b.outputGrads, count, b.queryCount)
		}
		b.run(a.setMasks(b, example, interval{first, first + count}))
		ownRows(a.result).skip(first).copyFromBlock(b.results, count)
	}
	if b.isGradient {
		ownRows(a.result).skip(a.Queries).copyFromBlock(b.keyGrads, a.Keys)
		ownRows(a.result).skip(a.Queries+a.Keys).copyFromBlock(b.valueGrads, a.Keys)
	}
}

func (a *attention[T]) keysSeenBy(query int) int {
	lastKeys := a.args[ir.LastKeys]
	return a.KeysUpTo(float64(lastKeys.data[lastKeys.offset(query)]))
}

// setMasks tells a block which keys its queries see, and returns the arguments of [attentionBlocks.run].
func (a *attention[T]) setMasks(b *attentionBlocks[T], example int, queries interval) (keyBlocks, seenByAll int) {
	lastKeys, fewest, most := b.lastKeys.row(0), a.Keys, 0
	clear(lastKeys)
	for i := range queries.length() {
		seen := a.keysSeenBy(queries.from + i)
		lastKeys[i], fewest, most = T(seen-1), min(fewest, seen), max(most, seen)
	}
	keyBlocks, seenByAll = ceilDiv(most, b.keyCount), fewest/b.keyCount
	if a.MaskRows == 0 {
		return keyBlocks, seenByAll
	}
	mask := a.args[ir.KeyMask]
	b.masks.clearRows(interval{0, keyBlocks * b.maskRows})
	for row := range min(b.maskRows, queries.length()) {
		first := (example*a.MaskRows + (queries.from+row)%a.MaskRows) * a.Keys
		for block := range keyBlocks {
			key := block * b.keyCount
			moveRun(b.masks, cursor{row: block*b.maskRows + row}, mask, mask.cursorAt(first+key), min(b.keyCount, a.Keys-key), false)
		}
	}
	return keyBlocks, seenByAll
}
