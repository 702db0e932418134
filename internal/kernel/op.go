// Package kernel is a small machine whose one register is a tile: up to six rows of a few
// vectors each, held in the CPU's vector registers. An instruction fills the tile (from memory,
// from a matrix product, from a reduction), changes it element by element, or stores it. So any
// element-wise expression can follow a product before its result leaves the registers.
//
// On x86 and Arm each instruction, for each tile size, is a piece of generated assembly that ends by
// jumping to the next. portable.go is the twin in Go, and defines what the instructions mean.
package kernel

//go:generate go run -C _generate . ..

// Op is an instruction's operation. Below, t is the tile, a the tile of memory at operand A,
// and s the one number at operand B.
type Op uint8

// The generator refers to these by name.
const (
	Load       Op = iota // t = a
	LoadColumn           // each row of t = the first number in that row of a
	LoadScalar           // t = s
	Store                // a = t

	Abs
	Rectify // max(t, 0), but −0 for a negative t and +0 for a zero
	Square
	Sqrt
	Exp
	Expm1
	Log
	Log1p
	Tanh
	Sigmoid

	// Each binary op, t = t ∘ a, is followed by its form t = t ∘ s. Comparisons give 1 or 0.

	Add
	AddScalar
	Sub
	SubScalar
	SubFrom // t = a − t
	SubFromScalar
	Mul
	MulScalar
	Div
	DivScalar
	DivInto // t = a / t
	DivIntoScalar
	Max
	MaxScalar
	Gate // t, but 0 where a has its sign bit set
	GateScalar
	Gating // a, but 0 where t has its sign bit set
	GatingScalar
	Less
	LessScalar
	LessEq
	LessEqScalar
	Greater
	GreaterScalar
	GreaterEq
	GreaterEqScalar
	Equal
	EqualScalar
	NotEqual
	NotEqualScalar

	AddScaled // t = t + s·a
	ScaleAdd  // t = s·t + a

	AdamStep // see Adam; leaves the tile undefined

	// These combine Depth terms, and advance each operand by its Step from one to the next.

	Gemm    // t[r] = Σ (the number in row r of A) · (the vectors at B)
	Gemv    // t[r] = Σ (the number at A) · (the vectors in row r of B)
	GemmAt  // as Gemm, but row r's k'th number is at Offsets.Rows[r] + Offsets.Terms[k] of A
	MulAt   // t[r] = Σ (the vectors at Offsets.Rows[r] + Offsets.Terms[k] of A) · (the vectors at B)
	SumAt   // t[r] = Σ (the vectors at Offsets.Rows[r·Offsets.PerRow + k] of A), from −0, so that one term is an exact copy
	MaxDown // t[r] = the maximum of the vectors in row r of B

	// These reduce the Depth numbers in row r of A, whose panels lie Step apart, to t[r].
	// The tile is one vector wide.

	SumAcross
	MaxAcross
	Dot // the sum of their products with the numbers at B

	// Transpose leaves the tile undefined. It reads Rows rows of Depth numbers at A and writes
	// them as the columns of B. Both need padding to multiples of 32 bytes, and that of B is cleared.
	Transpose

	// Gather leaves the tile undefined. It copies Depth numbers from each of Rows rows of Source to
	// A, starting at the tile's row and at the first column of its panel.
	Gather

	finishAdam
	nextRow
	nextPanel
	halt
	opCount
)

// WithScalar returns the form of a binary op that takes one number in place of a tile.
func (op Op) WithScalar() Op { return op + 1 }

// Float is the type of the numbers.
type Float interface{ float32 | float64 }

// Operand is memory that moves along with the tile: for the tile at a given row and panel it
// starts at Data[row*Down + panel*Across], and its rows lie Pitch apart. A panel is as wide as the
// widest tile. Instructions touch whole vectors, so rows must be padded to a multiple of Lanes.
type Operand[T Float] struct {
	Data                      []T
	Down, Across, Pitch, Step int
}

// Instruction is one operation on the tile.
type Instruction[T Float] struct {
	Op      Op
	A, B    Operand[T]
	Depth   int
	Rows    int        // Transpose and Gather only
	Source  *Source[T] // Gather only
	Offsets Offsets    // GemmAt, MulAt and SumAt only
	Adam    *Adam[T]   // AdamStep only
}
