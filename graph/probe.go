package graph

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/xigua-nn/xigua/internal/ir"
	"github.com/xigua-nn/xigua/internal/translate"
	"gorgonia.org/gorgonia"
)

// probe evaluates a cost as a function of one node's value, to test a claim about its gradient.
type probe struct {
	claim
	*reference
	tolerance float64
	largest   float64 // in the claimed gradient

	point       []float64  // the node's value
	moving      []*ir.Node // what has a gradient for it
	base, noise float64    // the cost, and how far rounding moves that
	longer      int        // how often a step may be made ten times as long
}

func newProbe(cost *gorgonia.Node, c claim, tolerance float64) (*probe, error) {
	r, err := newReference(c.decisions, c.wrt, cost)
	if err != nil {
		return nil, err
	}
	p := &probe{claim: c, reference: r, tolerance: tolerance, largest: magnitude(c.gradient), point: r.values[0].Floats}
	p.base, p.noise = r.values[r.Outputs[0].ID].Floats[0], 0x1p-51*r.sensitivities(0)[0]
	if p.longer = 2; slices.ContainsFunc(translate.OperandsFirst(cost), translate.RoundsToFloat32) {
		p.noise, p.longer = 0x1p27*p.noise, 3
	}
	moves := map[*ir.Node]bool{r.Nodes[0]: true}
	for _, n := range r.Nodes {
		if r.live[n.ID] && !isFlat(n) && slices.ContainsFunc(n.Args, func(arg *ir.Node) bool { return moves[arg] }) {
			moves[n], p.moving = true, append(p.moving, n)
		}
	}
	return p, nil
}

// rise is how far the cost is from its base, now that the point has moved.
func (p *probe) rise() float64 {
	for _, n := range p.moving {
		p.values[n.ID] = recompute(n, p.values)
	}
	return p.values[p.Outputs[0].ID].Floats[0] - p.base
}

// slope is the difference quotient for moving one element by step.
func (p *probe) slope(index int, step float64) float64 {
	before := p.point[index]
	defer func() { p.point[index] = before }()
	p.point[index] += step
	return p.rise() / (p.point[index] - before)
}

// difference is a slope that finite differences allow for one element.
type difference struct {
	slope float64
	doubt float64 // the disagreement that rounding can explain
	gap   float64 // the disagreement with the claim, to be held against the tolerance
}

// scale is what a disagreement about such a slope is relative to.
func (p *probe) scale(slope float64) float64 { return max(math.Abs(slope), min(1, p.largest)) }

// doubt is twice the rounding at the next smaller step, which is what could confirm a disagreement.
func (p *probe) doubt(step float64) float64 { return 20 * p.noise / step }

// nearestSlope shortens the step until the slope agrees with the claim, or no longer changes.
// To go on from there would only let rounding agree with a wrong claim by chance.
func (p *probe) nearestSlope(index int) difference {
	x := math.Abs(p.point[index])
	step := 1e-5 * max(1, x)
	for range p.longer { // a small gradient shows only over a longer step
		if p.doubt(step) > p.tolerance*p.scale(p.gradient[index]) {
			step *= 10
		}
	}
	d := p.differenceAt(index, step)
	if finite := math.Abs(p.base)+p.largest <= math.MaxFloat64; !finite {
		return d
	}
	for step /= 10; !(d.gap <= p.tolerance) && step > max(1e-13*x, 1e-30); step /= 10 {
		finer := p.differenceAt(index, step)
		if math.Abs(finer.slope-d.slope) <= p.noise/step {
			break
		}
		d = finer
	}
	return d
}

// differenceAt is the central difference or, at a kink, the slope between the left and the right
// one that is nearest to the claim.
func (p *probe) differenceAt(index int, step float64) difference {
	claimed, doubt := p.gradient[index], max(p.doubt(step), p.rounding)
	judge := func(slope float64) difference {
		return difference{slope, doubt, math.Abs(claimed-slope) / max(p.scale(slope), doubt/p.tolerance, math.SmallestNonzeroFloat64)}
	}
	left, right := p.slope(index, -step), p.slope(index, step)
	central := judge((left + right) / 2)
	if central.gap > p.tolerance && p.isKink(index, step, right-left) {
		return judge(min(max(claimed, min(left, right)), max(left, right)))
	}
	return central
}

// isKink reports whether the jump from the left slope to the right one stays the same when the step
// grows. On a curve it would grow too, and if it were rounding noise it would shrink.
func (p *probe) isKink(index int, step, jump float64) bool {
	return math.Abs(p.slope(index, 4*step)-p.slope(index, -4*step)-jump) < math.Abs(jump)/10
}

// sample picks the elements to compare one by one: all if that is cheap, and otherwise the first,
// the last, the largest, the most suspect and some others.
func (p *probe) sample(ctx context.Context) []int {
	const fewest, most, budget = 8, 64, 10_000_000
	work := 1 // of one evaluation, in about the time of an element-wise op on one number
	for _, n := range p.moving {
		if work += 50 + n.Shape.Size(); n.Op == ir.MatMul {
			work += n.Shape.Size() * n.Depth() / 10
		}
	}
	count := min(max(budget/(2*work), fewest), most)
	random := rand.New(rand.NewPCG(1, 1))
	if len(p.point) <= count {
		return random.Perm(len(p.point))
	}
	largest := slices.IndexFunc(p.gradient, func(g float64) bool { return math.Abs(g) == p.largest || math.IsNaN(g) })
	indices := []int{0, len(p.point) - 1, largest, p.suspect(ctx, random)}
	slices.Sort(indices)
	for indices = slices.Compact(indices); len(indices) < count; {
		if index := random.IntN(len(p.point)); !slices.Contains(indices, index) {
			indices = append(indices, index)
		}
	}
	return indices
}

// suspect moves all elements at once in a random direction. While the cost does not rise as
// claimed, it halves them, keeping the half that is further off. So no element goes unchecked.
func (p *probe) suspect(ctx context.Context, random *rand.Rand) int {
	const step = 1e-6
	start, moves := slices.Clone(p.point), make([]float64, len(p.point))
	for i := range moves {
		moves[i] = step * randomFactor(random)
	}
	surplus := func(low, high int) (sum float64) {
		for _, sign := range []float64{1, -1} {
			for i := low; i < high; i++ {
				p.point[i] = start[i] + sign*moves[i]
				sum -= sign * p.gradient[i] * (p.point[i] - start[i])
			}
			sum += sign * p.rise()
		}
		copy(p.point[low:high], start[low:high])
		return sum / (2 * step)
	}
	low, high := 0, len(start)
	harmless := max(p.tolerance*p.scale(0), p.noise/step)
	for off := surplus(low, high); high-low > 1 && math.Abs(off) > harmless && ctx.Err() == nil; {
		middle := (low + high) / 2
		if first := surplus(low, middle); math.Abs(first) >= math.Abs(off-first) {
			high, off = middle, first
		} else {
			low, off = middle, off-first
		}
	}
	return low
}
