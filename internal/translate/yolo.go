package translate

import (
	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/tensor"
)

// yolo has no derivative, so it can run through its own Do.
func yolo(s site, args []*ir.Node) *ir.Node {
	if s.node.Dtype() != tensor.Float32 {
		s.refuse("gorgonia's YOLOv3 works in float32 only")
	}
	for i, anchor := range s.op.Ints("masks") {
		if anchor != i {
			s.refuse("gorgonia's YOLOv3 takes the first anchors whatever its masks say: list the wanted anchors first, with the masks 0, 1, …")
		}
	}
	return throughDo(s, args)
}
