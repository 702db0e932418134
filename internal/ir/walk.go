package ir

import "slices"

// Walk is a strided view: the row-major positions that a walk over Dims meets, from Start and by Strides.
type Walk struct {
	Start   int
	Dims    Shape
	Strides []int
}

// Steps returns the walk 0, stride, 2·stride, …
func Steps(count, stride int) Walk { return Walk{Dims: Shape{count}, Strides: []int{stride}} }

// Whole returns the walk over all of a value.
func Whole(shape Shape) Walk { return Walk{Dims: shape, Strides: shape.Strides()} }

// Len is the number of positions.
func (w Walk) Len() int { return w.Dims.Size() }

// At returns the i'th position.
func (w Walk) At(i int) int {
	at := w.Start
	for axis := len(w.Dims) - 1; axis > 0; axis-- {
		at += i % w.Dims[axis] * w.Strides[axis]
		i /= w.Dims[axis]
	}
	if len(w.Dims) > 0 {
		at += i * w.Strides[0]
	}
	return at
}

// Range returns the lowest and the highest position.
func (w Walk) Range() (lowest, highest int) {
	lowest, highest = w.Start, w.Start
	for axis, length := range w.Dims {
		reach := (length - 1) * w.Strides[axis]
		lowest, highest = lowest+min(reach, 0), highest+max(reach, 0)
	}
	return lowest, highest
}

func (w Walk) liesWithin(shape Shape) bool {
	lowest, highest := w.Range()
	return lowest >= 0 && highest < shape.Size()
}

// Merged returns the same positions with as few axes as can give them.
func (w Walk) Merged() Walk { return Block{From: w, To: w}.Merged().From }

// StaysInRows reports whether, in a matrix of so many columns, no sum of the walks' positions carries from
// a row's end into the next row. Each axis then adds its own offset, whatever the rows' padding.
func StaysInRows(cols int, walks ...Walk) bool {
	column := 0
	for _, w := range walks {
		column += w.Start % cols
		for axis, length := range w.Dims {
			stride := w.Strides[axis]
			switch {
			case length == 1 || stride%cols == 0:
			case stride < 0:
				return false
			case cols%stride == 0:
				column += min(length-1, cols/stride-1) * stride
			default:
				column += (length - 1) * (stride % cols)
			}
		}
	}
	return column < cols
}

func (w Walk) appendKey(key []byte) []byte {
	return appendInts(appendInts(appendInts(key, w.Start), w.Dims...), w.Strides...)
}

// Block pairs the positions of a walk over an argument with those of a walk, with the same Dims, over a result.
type Block struct {
	Arg      int
	From, To Walk
}

// Merged returns the same pairs with as few axes as can give them, but at least one.
func (b Block) Merged() Block {
	dims, from, to := Shape{1}, []int{1}, []int{1} // the last axis first
	for axis, length := range slices.Backward(b.From.Dims) {
		last := len(dims) - 1
		fromStride, toStride := b.From.Strides[axis], b.To.Strides[axis]
		switch {
		case length == 1:
		case dims[last] == 1:
			dims[last], from[last], to[last] = length, fromStride, toStride
		case fromStride == dims[last]*from[last] && toStride == dims[last]*to[last]:
			dims[last] *= length
		default:
			dims, from, to = append(dims, length), append(from, fromStride), append(to, toStride)
		}
	}
	slices.Reverse(dims)
	slices.Reverse(from)
	slices.Reverse(to)
	return Block{b.Arg, Walk{b.From.Start, dims, from}, Walk{b.To.Start, dims, to}}
}

// Blocks is the attribute of a Move.
type Blocks struct {
	List []Block
	Adds bool // or else they are copied, and no two meet
}

func (b *Blocks) appendKey(key []byte) []byte {
	key = append(key, byte(truth(b.Adds)))
	for _, block := range b.List {
		key = block.To.appendKey(block.From.appendKey(appendInts(key, block.Arg)))
	}
	return key
}
