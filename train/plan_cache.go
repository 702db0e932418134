package train

import (
	"slices"

	"github.com/xigua-nn/xigua/graph"
)

// batchPart is the size of a step: its own rows, and those of the batch that all ranks share.
type batchPart struct{ rows, batchRows int }

// cachedBatches bounds a [planCache]: its plans together have no more rows than so many of its largest.
const cachedBatches = 16

// planCache keeps the compiled steps that were used most recently. A plan's memory grows with its rows.
type planCache[T graph.Float] struct {
	plans []cachedPlan[T] // the least recently used first
}

type cachedPlan[T graph.Float] struct {
	batchPart
	function *graph.Function[T]
}

// get returns nil if there is no plan of that size.
func (c *planCache[T]) get(size batchPart) *graph.Function[T] {
	for i, plan := range slices.Backward(c.plans) {
		if plan.batchPart == size {
			c.plans = append(slices.Delete(c.plans, i, i+1), plan)
			return plan.function
		}
	}
	return nil
}

func (c *planCache[T]) put(size batchPart, f *graph.Function[T]) {
	c.plans = append(c.plans, cachedPlan[T]{size, f})
	total, largest := 0, 0
	for _, plan := range c.plans {
		total, largest = total+plan.rows, max(largest, plan.rows)
	}
	for total > cachedBatches*largest {
		total -= c.plans[0].rows
		c.plans = slices.Delete(c.plans, 0, 1)
	}
}
