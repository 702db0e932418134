package main

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"github.com/xigua-nn/xigua/train"
)

// progress shows how far some work has come.
type progress interface {
	update(step, steps int, describe func() string)
	finish()
}

func newProgress(w io.Writer) progress {
	if escaping, ok := w.(*escapingWriter); ok && isTerminal(escaping.out) {
		return &progressBar{w: escaping.out} // the bar moves the cursor, and shows no text of the user's
	}
	return &progressLines{w: w, interval: 5 * time.Second, last: time.Now()}
}

func describeProgress(p train.Progress) string {
	switch {
	case p.Searching:
		return "searching for a start"
	case len(p.Epochs) == 0:
		return "in epoch 1"
	}
	last := p.Epochs[len(p.Epochs)-1]
	text := fmt.Sprintf("epoch %d, loss %.4f", len(p.Epochs), last.Loss)
	if last.ValidationLoss != 0 {
		text += fmt.Sprintf(", held-out %.4f", last.ValidationLoss)
	}
	if p.Start > 1 {
		text += fmt.Sprintf(", from start %d", p.Start)
	}
	return text
}

// progressLines writes a line now and then, for logs.
type progressLines struct {
	w        io.Writer
	interval time.Duration
	last     time.Time
}

func (l *progressLines) update(step, steps int, describe func() string) {
	if time.Since(l.last) >= l.interval {
		l.last = time.Now()
		fmt.Fprintf(l.w, "%.0f%%: %s\n", 100*float64(step)/float64(steps), describe())
	}
}

func (*progressLines) finish() {}

// progressBar draws on a terminal, from the first update until finish clears it.
type progressBar struct {
	w       io.Writer
	display *mpb.Progress
	bar     *mpb.Bar
	status  atomic.Value // a string, which the display's goroutine reads
}

func (b *progressBar) update(step, steps int, describe func() string) {
	b.status.Store(describe())
	if b.bar == nil {
		b.display = mpb.New(mpb.WithOutput(b.w), mpb.WithWidth(30))
		b.bar = b.display.AddBar(int64(steps), mpb.BarRemoveOnComplete(),
			mpb.PrependDecorators(decor.Percentage(decor.WC{W: 5})),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return b.status.Load().(string) })))
	}
	b.bar.SetCurrent(int64(step))
}

func (b *progressBar) finish() {
	if b.bar != nil {
		b.bar.Abort(true)
		b.display.Wait()
	}
}
