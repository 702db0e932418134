package translate

import (
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// throughDo runs an op by its own Do method, on copies of its operands, which it may overwrite.
func throughDo(s site, args []*ir.Node) *ir.Node {
	n := s.node
	return s.Call(&ir.Function{Name: Describe(n), Run: func(result []float64, args [][]float64) error {
		operands := make([]gorgonia.Value, len(args))
		for i, child := range Children(n) {
			operands[i] = NewValue(child)
			if err := Fill(operands[i], args[i]); err != nil {
				return err
			}
		}
		value, err := n.Op().Do(operands...)
		if err != nil {
			return err
		}
		numbers, err := Numbers[float64](value, nil)
		if err == nil && len(numbers) != len(result) {
			err = fmt.Errorf("its Do method returned shape %v", value.Shape())
		}
		copy(result, numbers)
		return err
	}}, s.shape, args...)
}
