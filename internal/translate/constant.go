package translate

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/xigua-nn/xigua/internal/ir"
	"gorgonia.org/gorgonia"
)

// Constant declares a copy of value as a constant. Gorgonia tells constants apart by name and by a
// hash of how they print, which leaves out the middle of a tensor; here both come from all numbers.
func Constant(g *gorgonia.ExprGraph, value gorgonia.Value) (*gorgonia.Node, error) {
	data, err := DataOf(value, ir.Value{})
	if err != nil {
		return nil, err
	}
	var elements any = data.Floats
	if data.Ints != nil {
		elements = data.Ints
	}
	contents, err := binary.Append(fmt.Append(nil, value.Dtype(), value.Shape()), binary.LittleEndian, elements)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(contents)
	name := fmt.Sprintf("constant %x", digest[:8])
	own := Zeros(value.Dtype(), ShapeOfValue(value))
	if err := FillData(own, data); err != nil {
		return nil, err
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
