package graph

import "gorgonia.org/gorgonia"

// BuilderBeside returns a builder for the graph and the precision of a node. It cannot declare leaves.
func BuilderBeside(n *gorgonia.Node) *Builder { return &Builder{graph: n.Graph(), dtype: n.Dtype()} }
