package train

import (
	"context"
	"iter"
	"maps"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/panics"
)

// Batches yields batches, or an error that ends the fit. It may reuse its map and its tensors' memory for each batch.
type Batches = iter.Seq2[graph.Tensors, error]

// prefetcher ranges over batches once, on a goroutine of its own, and stays one group of them ahead of its reader.
type prefetcher struct {
	groups chan []graph.Tensors // it is closed when the goroutine ends
	cancel context.CancelFunc
	err    error
	relay  panics.Relay
}

// portion says which batches to hand over.
type portion struct {
	skip   int // batches at the start
	size   int // batches in a group; the last may have fewer
	groups int // at most, so that no batch is asked for in vain
}

func prefetch(ctx context.Context, batches Batches, wanted portion) *prefetcher {
	ctx, cancel := context.WithCancel(ctx)
	p := &prefetcher{groups: make(chan []graph.Tensors), cancel: cancel}
	go func() {
		defer close(p.groups)
		p.err = p.relay.Guard(func() error { return p.produce(ctx, batches, wanted) })
	}()
	return p
}

// produce fills one group with copies while the reader has the other.
func (p *prefetcher) produce(ctx context.Context, batches Batches, wanted portion) error {
	var filling, lent []graph.Tensors
	filled := 0
	for batch, err := range batches {
		if err != nil || ctx.Err() != nil {
			return err
		}
		if wanted.skip > 0 {
			wanted.skip--
			continue
		}
		if filled == len(filling) {
			filling = append(filling, graph.Tensors{})
		}
		copyBatch(filling[filled], batch)
		filled++
		if filled < wanted.size {
			continue
		}
		p.send(ctx, filling)
		filling, lent, filled = lent, filling, 0
		wanted.groups--
		if wanted.groups == 0 || ctx.Err() != nil {
			return nil
		}
	}
	if filled > 0 {
		p.send(ctx, filling[:filled])
	}
	return nil
}

func (p *prefetcher) send(ctx context.Context, group []graph.Tensors) {
	select {
	case p.groups <- group:
	case <-ctx.Done():
	}
}

func copyBatch(to, from graph.Tensors) {
	maps.DeleteFunc(to, func(name string, _ graph.Tensor) bool {
		_, stays := from[name]
		return !stays
	})
	for name, t := range from {
		own := to[name]
		own.CopyFrom(t)
		to[name] = own
	}
}

// next returns a group that is valid until the next call, or nil after the last. Once the context has ended,
// what it returns means nothing, since an iterator that watches it may have stopped short.
func (p *prefetcher) next(ctx context.Context) ([]graph.Tensors, error) {
	select {
	case group, isOpen := <-p.groups:
		if !isOpen && ctx.Err() == nil {
			return nil, p.err
		}
		return group, nil
	case <-ctx.Done():
		return nil, nil
	}
}

// stop waits for the goroutine, and goes on with its panic, if it had one. A nil prefetcher has stopped.
func (p *prefetcher) stop() {
	if p == nil {
		return
	}
	p.cancel()
	for range p.groups { // until it is closed
	}
	p.relay.Resume()
}
