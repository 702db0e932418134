package translate

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"gorgonia.org/gorgonia"
)

// Constant declares a copy of value as a constant. Gorgonia tells constants apart by name and by a
// hash of how they print, which leaves out the middle of a tensor; here both come from all numbers.
func Constant(g *gorgonia.ExprGraph, value gorgonia.Value) (*gorgonia.Node, error) {
	numbers, err := Numbers[float64](value, nil)
	if err != nil {
		return nil, err
	}
	contents, err := binary.Append(fmt.Append(nil, value.Dtype(), value.Shape()), binary.LittleEndian, numbers)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(contents)
	name := fmt.Sprintf("constant %x", digest[:8])
	var own any = NewDense(value.Dtype(), numbers, value.Shape())
	if value.Shape().IsScalar() {
		own = own.(gorgonia.Value).Data()
	}
	for hash := binary.LittleEndian.Uint32(digest[:]); ; hash++ {
		count := len(g.AllNodes())
		n := g.AddNode(withHash(gorgonia.NewConstant(own, gorgonia.WithName(name)), hash))
		if len(g.AllNodes()) > count {
			withHash(n, hash) // the graph keeps a clone, which would hash itself anew
		}
		if GivenName(n) == name {
			return n, nil
		}
	}
}

func withHash(n *gorgonia.Node, hash uint32) *gorgonia.Node {
	*nodeHash.in(n) = hash
	*nodeHashed.in(n) = true
	return n
}
