package optim

import (
	"cmp"
	"context"
)

// Restarts runs gradient descent from several starts, in parallel, and keeps the best end. The first
// start is the weights as they are; the others are drawn from the parameters' initialisers.
type Restarts struct {
	Starts int // default 8; at most 1,000,000
}

// Plan implements [Search].
func (s Restarts) Plan() (Plan, error) {
	return Plan{Method: "restarts", Descents: s.starts()}, checkCount("the number of starts", s.Starts, 1e6)
}

func (s Restarts) starts() int { return cmp.Or(s.Starts, 8) }

func (s Restarts) run(ctx context.Context, e *explorer) error {
	return e.descend(ctx, s.starts(), e.startFor)
}
