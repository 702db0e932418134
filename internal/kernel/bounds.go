package kernel

import "fmt"

// check proves that in stays inside its operands on every tile of a sweep, since the assembly
// checks nothing.
func (p *Program[T]) check(in *Instruction[T], panels, rows Span) {
	lanes := Lanes[T](p.tier)
	width, last := panels.Size*lanes, rows.Size-1
	length, panelWidth := padded(in.Depth, lanes), p.tier.Vectors*lanes
	row, panel := rows.First+(rows.Count-1)*rows.Size, panels.First+panels.Count-1
	// a and b count the numbers from the start of a tile's operand to the end of what it touches.
	a, b := last*in.A.Pitch+width, 0
	switch op := in.Op; {
	case op == LoadColumn:
		a = last*in.A.Pitch + 1
	case op == LoadScalar || op.takesScalar():
		a, b = 0, 1
	case Abs <= op && op < Add:
		a = 0
	case op == AddScaled || op == ScaleAdd:
		b = 1
	case op == AdamStep:
		a = rows.Size * in.A.Pitch
		if d := in.Adam; len(d.M) < len(in.A.Data) || len(d.V) < len(in.A.Data) || in.A.Pitch < width || in.A.Pitch > maxWidth*4/sizeOf[T]() {
			panic("kernel: the operands of an Adam step do not lie alike")
		}
	case op == Gemm:
		a, b = last*in.A.Pitch+(in.Depth-1)*in.A.Step+1, (in.Depth-1)*in.B.Step+width
	case op == GemmAt || op == MulAt:
		a, b = reach(in, rows, width), (in.Depth-1)*in.B.Step+width
	case op == SumAt:
		a = reach(in, rows, width)
	case op == Gemv:
		a, b = (in.Depth-1)*in.A.Step+1, last*in.B.Pitch+(in.Depth-1)*in.B.Step+width
	case op == SumAcross || op == MaxAcross || op == Dot:
		if a = last*in.A.Pitch + (length-1)/panelWidth*in.A.Step + (length-1)%panelWidth + 1; op == Dot {
			b = length
		}
	case op == Gather:
		a = (in.Rows-1)*in.A.Pitch + length
		if row+in.Rows > in.Source.count || (panel*panelWidth+in.Depth)*sizeOf[T]() > in.Source.rowBytes {
			panic("kernel: a gather overruns its source")
		}
	case op == MaxDown:
		a, b = 0, last*in.B.Pitch+(in.Depth-1)*in.B.Step+width
	case op == Transpose:
		block := min(lanes, blockBytes/sizeOf[T]())
		a, b = (in.Rows-1)*in.A.Pitch+padded(in.Depth, block), (in.Depth-1)*in.B.Pitch+padded(in.Rows, block)
	}
	if a > len(in.A.at(row, panel).Data) || b > len(in.B.at(row, panel).Data) {
		panic(fmt.Sprintf("kernel: op %d overruns an operand at row %d, panel %d", in.Op, row, panel))
	}
}

func (op Op) takesScalar() bool { return Add <= op && op < AddScaled && (op-Add)%2 == 1 }
