package train

import (
	"sync"

	"github.com/xigua-nn/xigua/graph"
)

// Caller is a saved function for one goroutine at a time, with states of its own, such as a key-value cache.
// Callers share the weights, but each compiles its own plans: reset one and use it again.
type Caller[T graph.Float] struct{ function MultiFunction[T] }

// NewCaller returns a caller whose states are zero.
func (r *Runner[T]) NewCaller() *Caller[T] {
	if err := r.check(); err != nil {
		return &Caller[T]{MultiFunction[T]{&predictor[T]{err: err}}}
	}
	return &Caller[T]{*newSession[T](r.params).MultiFunction(r.file.Declaration(r.saved, graph.DtypeOf[T]()))}
}

// Run is [MultiFunction.Run].
func (c *Caller[T]) Run(batch graph.Tensors) (graph.Tensors, error) { return c.function.Run(batch) }

// RunInto is [MultiFunction.RunInto].
func (c *Caller[T]) RunInto(outputs, batch graph.Tensors) error {
	return c.function.RunInto(outputs, batch)
}

// Reset makes the states zero, as for a new sequence. The next batch may then give them another shape.
func (c *Caller[T]) Reset() { c.function.Reset() }

// callerPool lends each running goroutine a caller, with its own scratch memory. More of them than cores would
// gain nothing, so further goroutines wait their turn, and memory stays bounded.
type callerPool[T graph.Float] struct {
	turns chan struct{}
	mutex sync.Mutex
	idle  []*Caller[T] // the last is the likeliest to have the plan already
}

func (c *callerPool[T]) take(r *Runner[T]) *Caller[T] {
	c.turns <- struct{}{}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.idle) == 0 {
		return r.NewCaller()
	}
	caller := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return caller
}

func (c *callerPool[T]) giveBack(caller *Caller[T]) {
	c.mutex.Lock()
	c.idle = append(c.idle, caller)
	c.mutex.Unlock()
	<-c.turns
}
