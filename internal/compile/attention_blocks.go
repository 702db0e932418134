package compile

import (
	"math"

	"github.com/xigua-nn/xigua/internal/ir"
)

// blockSizes is all that the plans for a block of attention depend on.
type blockSizes struct {
	target
	width, queryCount, keyCount int
	keyBlocks                   int // that there is room for
	maskRows                    int // 0 without a mask
	isGradient                  bool
}

// attentionBlocks computes attention, or its gradient, for one block of queries. Its plans are compiled as any
// graph is. The scores have a column for each query, so every lane is used whatever the width of a head, and
// a softmax needs no sum across lanes.
type attentionBlocks[T Float] struct {
	blockSizes
	slider[T] // over the blocks of keys

	// The caller fills these. Only a gradient has outputs.
	queries, outputs, outputGrads *Matrix[T] // a row for each query
	keys, values                  *Matrix[T] // a row for each key
	lastKeys                      *Matrix[T] // a column for each query
	masks                         *Matrix[T] // maskRows for each block of keys

	results              *Matrix[T] // the outputs, or the gradients of the queries
	keyGrads, valueGrads *Matrix[T] // to which each block of queries adds

	// These carry a block of queries from one block of keys to the next.
	queryColumns, sums *Matrix[T] // with a column for each query, as have the others
	top, total         *Matrix[T] // the greatest score, and the sum of the powers relative to that

	// These are windows onto one block of keys. Its powers are relative to the top as it was then.
	blockKeys, blockValues, blockMask, blockPowers, blockTop *Matrix[T]

	begin, weighAll, weighSome, mix, end *Plan[T]
}

// run takes so many blocks of keys, of which every query sees all of the first few.
func (b *attentionBlocks[T]) run(keyBlocks, seenByAll int) {
	runAlone(b.begin.steps)
	b.runOn(interval{0, seenByAll}, b.weighAll)
	b.runOn(interval{seenByAll, keyBlocks}, b.weighSome)
	b.runOn(interval{0, keyBlocks}, b.mix)
	runAlone(b.end.steps)
}

func (b *attentionBlocks[T]) runOn(keyBlocks interval, p *Plan[T]) {
	for block := keyBlocks.from; block < keyBlocks.to; block++ {
		b.moveTo(block, p)
		runAlone(p.steps)
	}
}

func newAttentionBlocks[T Float](s blockSizes) *attentionBlocks[T] {
	b := &attentionBlocks[T]{blockSizes: s, slider: slider[T]{steps: s.keyBlocks}}
	b.queries, b.results = b.matrix(s.queryCount, s.width), b.matrix(s.queryCount, s.width)
	b.queryColumns, b.sums = b.matrix(s.width, s.queryCount), b.matrix(s.width, s.queryCount)
	b.lastKeys, b.top, b.total = b.matrix(1, s.queryCount), b.matrix(1, s.queryCount), b.matrix(1, s.queryCount)
	b.keys, b.blockKeys = b.byBlock(s.keyCount, s.width)
	b.values, b.blockValues = b.byBlock(s.keyCount, s.width)
	_, b.blockPowers = b.byBlock(s.keyCount, s.queryCount)
	_, b.blockTop = b.byBlock(1, s.queryCount)
	if s.maskRows > 0 {
		b.masks, b.blockMask = b.byBlock(s.maskRows, s.keyCount)
	}

	begin, mix, end := b.newGraph(), b.newGraph(), b.newGraph()
	begin.set(b.queryColumns, begin.transposed(b.queries))
	begin.fill(b.sums, 0)
	begin.fill(b.top, -math.MaxFloat32)
	begin.fill(b.total, 0)
	if s.isGradient {
		b.declareGradients(begin, mix)
	} else {
		mix.add(b.sums, mix.Map(ir.Mul, mix.MatMul(mix.get(b.blockValues), mix.get(b.blockPowers), true, false), b.powersToWeights(mix)))
	}
	end.set(b.results, end.transposed(b.sums))
	b.begin, b.mix, b.end = begin.compile(), mix.compile(), end.compile()
	b.weighAll, b.weighSome = b.declareSoftmax(false).compile(), b.declareSoftmax(true).compile()
	return b
}

func (b *attentionBlocks[T]) matrix(rows, cols int) *Matrix[T] {
	return newMatrix[T](b.layoutOf(ir.Shape{rows, cols}, false), ir.Untyped)
}

// byBlock returns a matrix with so many rows for each block of keys.
func (b *attentionBlocks[T]) byBlock(rows, cols int) (whole, window *Matrix[T]) {
	whole = b.matrix(b.keyBlocks*rows, cols)
	return whole, b.addWindow(whole)
}

// declareSoftmax declares one step of an online softmax.
func (b *attentionBlocks[T]) declareSoftmax(hasLaterKeys bool) blockGraph[T] {
	g := b.newGraph()
	var isLater *ir.Node
	if hasLaterKeys {
		isLater = g.Map(ir.Less, g.get(b.lastKeys), g.Literal(g.Iota(ir.Untyped, b.keyCount).Attr.(*ir.Elements).Value, b.keyCount, 1))
	}
	scores := g.MaskScores(g.MatMul(g.get(b.blockKeys), g.get(b.queryColumns), false, false), g.transposed(b.blockMask), isLater)
	top := g.Map(ir.Max, g.get(b.top), g.Reduce(ir.ReduceMax, scores, 0))
	powers := g.Map(ir.Exp, g.Map(ir.Sub, scores, top))
	earlier := g.Map(ir.Mul, g.get(b.total), g.Map(ir.Exp, g.Map(ir.Sub, g.get(b.top), top)))
	g.set(b.blockPowers, powers)
	g.set(b.total, g.Map(ir.Add, earlier, g.Reduce(ir.Sum, powers, 0)))
	g.set(b.blockTop, top)
	g.set(b.top, top)
	g.add(b.lastKeys, g.Const(-float64(b.keyCount))) // so that they count from the next block
	return g
}

// powersToWeights returns each query's factor for a block, once the softmax has seen them all.
func (b *attentionBlocks[T]) powersToWeights(g blockGraph[T]) *ir.Node {
	return g.Map(ir.Div, g.Map(ir.Exp, g.Map(ir.Sub, g.get(b.blockTop), g.get(b.top))), g.get(b.total))
}

func (b *attentionBlocks[T]) declareGradients(begin, g blockGraph[T]) {
	var keyGrads, valueGrads *Matrix[T]
	b.keyGrads, keyGrads = b.byBlock(b.keyCount, b.width)
	b.valueGrads, valueGrads = b.byBlock(b.keyCount, b.width)
	b.outputs, b.outputGrads = b.matrix(b.queryCount, b.width), b.matrix(b.queryCount, b.width)

	// A softmax's gradient takes off the weighted mean of its terms, which is a dot product with the output.
	gradColumns, means := b.matrix(b.width, b.queryCount), b.matrix(1, b.queryCount)
	begin.set(gradColumns, begin.transposed(b.outputGrads))
	begin.set(means, begin.Transpose(begin.Reduce(ir.Sum, begin.Map(ir.Mul, begin.get(b.outputs), begin.get(b.outputGrads)), 1)))

	weights := g.Map(ir.Mul, g.get(b.blockPowers), b.powersToWeights(g))
	weightGrads := g.MatMul(g.get(b.blockValues), g.get(gradColumns), false, false)
	scoreGrads := g.Map(ir.Mul, g.Map(ir.Sub, weightGrads, g.get(means)), weights)
	if b.blockMask != nil {
		scoreGrads = g.Map(ir.Mul, scoreGrads, g.transposed(b.blockMask))
	}
	g.add(valueGrads, g.MatMul(weights, g.get(b.outputGrads), false, false))
	g.add(keyGrads, g.MatMul(scoreGrads, g.get(b.queries), false, false))
	g.add(b.sums, g.MatMul(g.get(b.blockKeys), scoreGrads, true, false))
}
