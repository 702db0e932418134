package translate

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"
)

func TestAFieldThatGorgoniaLacksIsNamed(t *testing.T) {
	const start = "xigua needs gorgonia v0.9.18, but in this version "
	require.PanicsWithError(t, start+"gorgonia.Node has no field parents of type gorgonia.Nodes", func() {
		fieldOf[gorgonia.Node, gorgonia.Nodes]("parents")
	})
	require.PanicsWithError(t, start+"gorgonia.Node has no field hash of type uint64", func() {
		fieldOf[gorgonia.Node, uint64]("hash")
	})
	require.PanicsWithError(t, start+"gorgonia.Iop has no field axis", func() { fieldsOf(gorgonia.Iop{}).Int("axis") })
}
