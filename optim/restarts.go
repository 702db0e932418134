package optim

import (
	"cmp"
	"context"

	"github.com/xigua-nn/xigua/internal/search"
)

// Restarts runs gradient descent from several starts, in parallel, and keeps the best end. The first
// start is the weights as they are; the others are drawn from the parameters' initialisers.
type Restarts struct {
	Starts int // default 8; at most 1,000,000
}

// Plan implements [Search].
func (s Restarts) Plan() (search.Plan, error) {
	return search.Plan{Method: "restarts", Descents: s.starts(), Run: s.run}, checkCount("the number of starts", s.Starts, 1e6)
}

func (s Restarts) starts() int { return cmp.Or(s.Starts, 8) }

func (s Restarts) run(ctx context.Context, e *search.Explorer) error {
	return e.Descend(ctx, s.starts(), e.StartFor)
}
