package kernel

import "unsafe"

// slidingAddress is an operand that lies further on in each step of a loop.
type slidingAddress struct {
	base   *unsafe.Pointer
	first  unsafe.Pointer
	stride int // in bytes
}

// Slide makes each operand that starts within window move by stride numbers for each step of
// [Program.Seek]. It must come after the last sweep. It panics if window lacks the capacity for so many steps.
func (p *Program[T]) Slide(window []T, stride, steps int) {
	_ = window[:len(window)+(steps-1)*stride]
	start := uintptr(unsafe.Pointer(unsafe.SliceData(window)))
	for i := range p.code {
		for _, base := range [...]*unsafe.Pointer{&p.code[i].a.base, &p.code[i].b.base} {
			if uintptr(*base)-start < uintptr(len(window)*sizeOf[T]()) {
				p.sliding = append(p.sliding, slidingAddress{base, *base, stride * sizeOf[T]()})
			}
		}
	}
}

// Seek points the sliding operands at one of the steps that [Program.Slide] was told of.
func (p *Program[T]) Seek(step int) {
	for _, s := range p.sliding {
		*s.base = unsafe.Add(s.first, step*s.stride)
	}
}
