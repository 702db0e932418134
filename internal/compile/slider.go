package compile

import "github.com/xigua-nn/xigua/internal/kernel"

// slider lets a plan that is compiled once run on each step of some larger matrices. Its variables are
// windows onto one step's rows, so nothing is copied in or out.
type slider[T Float] struct {
	steps, step int
	windows     []window[T]
}

type window[T Float] struct {
	*Matrix[T]
	whole *Matrix[T]
}

func (w window[T]) stride() int { return w.rows * w.pitch }

func (w window[T]) seek(step, steps int) {
	if w.whole.ints != nil {
		w.ints = w.whole.ints[step*w.Size():][:w.Size()]
	} else {
		w.data = w.whole.data[step*w.stride():][:len(w.whole.data)-(steps-1)*w.stride()]
	}
}

func (s *slider[T]) addWindow(whole *Matrix[T]) *Matrix[T] {
	w := window[T]{&Matrix[T]{layout: whole.layout}, whole}
	w.rows /= s.steps
	w.seek(0, s.steps)
	s.windows = append(s.windows, w)
	return w.Matrix
}

// follow returns a call that runs a program on the current step.
func (s *slider[T]) follow(program *kernel.Program[T]) func() {
	for _, w := range s.windows {
		if w.data != nil {
			program.Slide(w.data, w.stride(), s.steps)
		}
	}
	return func() {
		program.Seek(s.step)
		program.Run()
	}
}

// moveTo prepares a plan to run on a step.
func (s *slider[T]) moveTo(step int, p *Plan[T]) {
	s.step = step
	if p.runsGoCode { // the programs slide by themselves
		for _, w := range s.windows {
			w.seek(step, s.steps)
		}
	}
}
