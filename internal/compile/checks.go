package compile

import (
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
)

// checksFirst takes out the stages that may fail, as on a token or a class number, with those that they need.
// They run before anything changes, so a step that fails leaves the variables as they were. Only one that
// needs a stage with an update in it must stay where it is.
func checksFirst(stages []*stage) (checks, others []*stage) {
	home, canLead := map[*ir.Node]*stage{}, map[*stage]bool{}
	needs := func(s *stage) (needed []*stage) {
		for _, n := range s.nodes {
			for _, arg := range n.Args {
				if other := home[arg]; other != nil && other != s {
					needed = append(needed, other)
				}
			}
		}
		return needed
	}
	if !slices.ContainsFunc(stages, (*stage).mayFail) {
		return nil, stages
	}
	for _, s := range stages {
		for _, n := range s.nodes {
			home[n] = s
		}
		hasEffect := slices.ContainsFunc(s.nodes, func(n *ir.Node) bool { return n.Op.HasEffect() })
		canLead[s] = !hasEffect && !slices.ContainsFunc(needs(s), func(other *stage) bool { return !canLead[other] })
	}
	leads := map[*stage]bool{}
	for _, s := range slices.Backward(stages) {
		if leads[s] || canLead[s] && s.mayFail() {
			leads[s] = true
			for _, other := range needs(s) {
				leads[other] = true
			}
		}
	}
	for _, s := range stages {
		if leads[s] {
			checks = append(checks, s)
		} else {
			others = append(others, s)
		}
	}
	return checks, others
}

func (s *stage) mayFail() bool { return s.head != nil && mayFail(s.head) }

func mayFail(n *ir.Node) bool {
	switch n.Op {
	case ir.Scan:
		return slices.ContainsFunc(n.Loop().Body.Nodes, mayFail)
	case ir.Call:
		of := n.Function().Of
		return of == nil && !isNoise(n) || of != nil && mayFail(of)
	}
	return n.Op == ir.Index || n.Op == ir.Div && n.Type.IsInteger()
}
