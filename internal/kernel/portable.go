package kernel

import (
	"math"
	"unsafe"
)

const maxWidth = 64 // numbers in a row of the widest tile

// machine is the Go twin of the assembly.
type machine[T Float] struct {
	tile         [MaxRows][maxWidth]T
	row, panel   int
	lanes, width int // of a vector and of a panel
}

func runPortable[T Float](code []encoded, tier Tier) {
	m := machine[T]{lanes: Lanes[T](tier), width: Lanes[T](tier) * tier.Vectors}
	for pc := 0; code[pc].op != halt; pc++ {
		switch in := &code[pc]; in.op {
		case nextRow:
			pc -= advance(&m.row, in)
		case nextPanel:
			pc -= advance(&m.panel, in)
		case Gather:
			m.gather(in)
		case finishAdam:
		case Transpose:
			m.transpose(in)
		default:
			for r := range int(in.rows) {
				m.apply(in, r, m.tile[r][:int(in.vectors)*m.lanes])
			}
		}
	}
}

// advance moves a loop on, and returns by how many instructions to go back.
func advance(position *int, in *encoded) int {
	if *position += in.a.down; *position < in.depth {
		return in.a.step/int(unsafe.Sizeof(*in)) + 1
	}
	*position = 0
	return 0
}

// at returns the start of row r of the operand for the current tile.
func (m *machine[T]) at(a *address, r int) unsafe.Pointer {
	return unsafe.Add(a.base, m.row*a.down+m.panel*a.across+r*a.pitch)
}

func (m *machine[T]) numbers(a *address, r, count int) []T {
	return unsafe.Slice((*T)(m.at(a, r)), count)
}

// apply runs one instruction on t, which is row r of the tile.
func (m *machine[T]) apply(in *encoded, r int, t []T) {
	switch op := in.op; {
	case op == Load:
		copy(t, m.numbers(&in.a, r, len(t)))
	case op == LoadColumn:
		fill(t, *(*T)(m.at(&in.a, r)))
	case op == LoadScalar:
		fill(t, *(*T)(in.b.base))
	case op == Store:
		copy(m.numbers(&in.a, r, len(t)), t)
	case op < Add:
		applyUnary(op, t)
	case op.takesScalar():
		var scalars [maxWidth]T
		fill(scalars[:len(t)], *(*T)(in.b.base))
		applyBinary(op-1, t, scalars[:], 0)
	case op < AddScaled:
		applyBinary(op, t, m.numbers(&in.a, r, len(t)), 0)
	case op == AdamStep:
		m.adamStep(in, r, t)
	case op < Gemm:
		applyBinary(op, t, m.numbers(&in.a, r, len(t)), *(*T)(in.b.base))
	case op == Gemm:
		multiply(t, m.at(&in.a, r), m.at(&in.b, 0), in)
	case op == Gemv:
		multiply(t, m.at(&in.a, 0), m.at(&in.b, r), in)
	case op == GemmAt:
		m.gemmAt(in, r, t)
	case op == MulAt:
		m.mulAt(in, r, t)
	case op == SumAt:
		m.sumAt(in, r, t)
	case op == MaxDown:
		fill(t, T(math.Inf(-1)))
		for k := range in.depth {
			applyBinary(Max, t, unsafe.Slice((*T)(unsafe.Add(m.at(&in.b, r), k*in.b.step)), len(t)), 0)
		}
	default:
		fill(t, m.reduce(in, r))
	}
}

func (m *machine[T]) transpose(in *encoded) {
	rows := int(in.rows)
	for c := range in.depth {
		to := m.numbers(&in.b, c, padded(rows, min(m.lanes, blockBytes/sizeOf[T]())))
		for r := range rows {
			to[r] = m.numbers(&in.a, r, c+1)[c]
		}
		clear(to[rows:])
	}
}

// multiply sets t to the sum over k of the k'th number of a times the k'th row of b.
func multiply[T Float](t []T, a, b unsafe.Pointer, in *encoded) {
	aStep, bStep := in.a.step, in.b.step
	c := 0
	for ; c+8 <= len(t); c += 8 { // eight sums are what fits in the registers
		var s0, s1, s2, s3, s4, s5, s6, s7 T
		for k := range in.depth {
			x, y := *(*T)(unsafe.Add(a, k*aStep)), (*[8]T)(unsafe.Add(b, k*bStep+c*sizeOf[T]()))
			s0, s1, s2, s3 = s0+x*y[0], s1+x*y[1], s2+x*y[2], s3+x*y[3]
			s4, s5, s6, s7 = s4+x*y[4], s5+x*y[5], s6+x*y[6], s7+x*y[7]
		}
		*(*[8]T)(t[c:]) = [8]T{s0, s1, s2, s3, s4, s5, s6, s7}
	}
	for ; c < len(t); c += 2 {
		var s0, s1 T
		for k := range in.depth {
			x, y := *(*T)(unsafe.Add(a, k*aStep)), (*[2]T)(unsafe.Add(b, k*bStep+c*sizeOf[T]()))
			s0, s1 = s0+x*y[0], s1+x*y[1]
		}
		t[c], t[c+1] = s0, s1
	}
}

func (m *machine[T]) reduce(in *encoded, r int) (result T) {
	if in.op == MaxAcross {
		result = T(math.Inf(-1))
	}
	for from := 0; from < in.depth; from += m.width {
		panel := unsafe.Slice((*T)(unsafe.Add(m.at(&in.a, r), from/m.width*in.a.step)), min(m.width, in.depth-from))
		for i, x := range panel {
			switch in.op {
			case SumAcross:
				result += x
			case MaxAcross:
				result = max(result, x)
			default:
				result += x * *(*T)(unsafe.Add(in.b.base, (from+i)*sizeOf[T]()))
			}
		}
	}
	return result
}

var functions = [Add]func(float64) float64{
	Abs: math.Abs, Exp: math.Exp, Expm1: math.Expm1, Log: logarithm, Log1p: math.Log1p, Tanh: math.Tanh,
	Sigmoid: func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
}

// logarithm is math.Log, which on amd64 is wrong for subnormal numbers.
func logarithm(x float64) float64 {
	if 0 < x && x < 0x1p-1022 {
		return math.Log(x*0x1p52) - 52*math.Ln2
	}
	return math.Log(x)
}

func applyUnary[T Float](op Op, t []T) {
	negativeZero := T(math.Copysign(0, -1))
	for i, x := range t {
		switch op {
		case Square:
			t[i] = x * x
		case Rectify:
			if t[i] = T(math.Abs(float64(x))); x < 0 {
				t[i] = negativeZero
			}
		case Sqrt:
			t[i] = T(math.Sqrt(float64(x)))
		default:
			t[i] = T(functions[op](float64(x)))
		}
	}
}

func applyBinary[T Float](op Op, t, a []T, s T) {
	a = a[:len(t)]
	for i, x := range t {
		switch y := a[i]; op {
		case Add:
			t[i] = x + y
		case Sub:
			t[i] = x - y
		case SubFrom:
			t[i] = y - x
		case Mul:
			t[i] = x * y
		case Div:
			t[i] = x / y
		case DivInto:
			t[i] = y / x
		case Max:
			t[i] = max(x, y)
		case Gate:
			t[i] = gate(x, y)
		case Gating:
			t[i] = gate(y, x)
		case AddScaled:
			t[i] = x + s*y
		case ScaleAdd:
			t[i] = s*x + y
		default:
			t[i] = compare(op, x, y)
		}
	}
}

func gate[T Float](x, sign T) T {
	if math.Signbit(float64(sign)) {
		return 0
	}
	return x
}

func compare[T Float](op Op, x, y T) T {
	if op == Less && x < y || op == LessEq && x <= y || op == Greater && x > y ||
		op == GreaterEq && x >= y || op == Equal && x == y || op == NotEqual && x != y {
		return 1
	}
	return 0
}

func fill[T Float](t []T, x T) {
	for i := range t {
		t[i] = x
	}
}
