package models

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
	"github.com/xigua-nn/xigua/train"
)

// workshop trains the members of an ensemble, for its trials and for the model itself.
type workshop struct {
	Ensemble
	job      *job
	variants []variant
	skews    []float64 // by target
	stricter []stricterSplit

	fits    int // in all
	started int
	mutex   sync.Mutex // guards done, and the calls of OnProgress
	done    int        // in stepsPerFit
}

// bench is a draft with its examples encoded.
type bench struct {
	*draft
	x, y data.Matrix[float32]
}

// prepare fits the encoders on the trained rows. The held rows are those to validate on.
func (w *workshop) prepare(ctx context.Context, trained, held []int) (b bench, err error) {
	if b.draft, err = w.job.draft(ctx, trained, held, w.Inputs); err != nil {
		return b, err
	}
	m := b.model
	for i := 0; i < len(m.Targets) && !m.classifies(); i++ {
		m.Targets[i].NonNegative = slices.Min(pick(b.quantities(i), b.learnedFrom(trained))) >= 0
	}
	b.useLogLink(w.skews)
	for _, v := range w.variants {
		if err := checkLayers(m, v.Hidden, memberBatch(len(trained)), membersFor(w.job.len())); err != nil {
			return b, err
		}
	}
	if b.y, err = encodeTargets[float32](b.draft); err != nil {
		return b, err
	}
	if m.classifies() {
		b.x, err = data.FitClassEffects[float32](m.Inputs, b.features, b.classes, trained, w.job.weights)
	} else {
		b.x, err = data.FitEffects(m.Inputs, b.features, b.y, trained, w.job.weights)
	}
	if err := cmp.Or(err, checkVaries(b.draft, b.x)); err != nil {
		return b, err
	}
	m.Architecture.Edges = edgesOf(b.x, trained)
	return b, nil
}

// order asks for a member that is trained for a share of its schedule's length.
type order struct {
	bench
	variant int
	length  float64
}

type member struct {
	net     *train.Model[float32]
	history *train.History
	variant
}

// train fills the orders, several at once.
func (w *workshop) train(ctx context.Context, orders []order) ([]member, error) {
	members, before := make([]member, len(orders)), w.started
	w.started += len(orders)
	return members, train.Each(ctx, w.Checkpoint, len(orders), 0, func(ctx context.Context, checkpoint *train.Checkpoint, job int) (err error) {
		i, number := len(orders)-1-job, before+job+1 // the slower variants first
		o, m := orders[i], &members[i]
		settings := w.settings(o, w.Seed+uint64(number)<<40)
		settings.Checkpoint = checkpoint.Part(checkpointPart(number), o.variant, o.length)
		m.variant = w.variants[o.variant]
		m.Ramps = m.Ramps && o.model.Architecture.Edges != nil
		if m.net, err = train.New[float32](declareMember(o.model, m.variant, len(o.trained)), o.x.Cols, settings.Seed); err == nil {
			m.history, err = m.net.Fit(ctx, o.x, o.y, settings)
		}
		return err
	})
}

func (w *workshop) settings(o order, seed uint64) train.Settings {
	b := o.bench
	// A shorter cosine with the same sum of rates learns as much as that share, and ends at rest.
	length := o.length + math.Sin(math.Pi*o.length)/math.Pi
	epochs := max(1, int(math.Round(length*float64(cmp.Or(w.Epochs, memberEpochs(len(b.trained)))))))
	return train.Settings{
		Optimizer: optim.AdamW{Rate: w.variants[o.variant].rate, Decay: w.variants[o.variant].decayFor(len(b.trained)), Beta2: memberBeta2},
		Schedule:  optim.Cosine(epochs), Epochs: epochs, Batch: memberBatch(len(b.trained)),
		Rows: b.trained, Validation: b.held, Weights: b.weights, Seed: seed, OnProgress: w.reporter(),
	}
}

const stepsPerFit = 1000

// reporter returns the function that reports one fit as its part of them all.
func (w *workshop) reporter() func(train.Progress) {
	if w.OnProgress == nil {
		return nil
	}
	reported := 0
	return func(p train.Progress) {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		own := stepsPerFit * p.Step / p.Steps
		w.done, reported = w.done+own-reported, own
		w.OnProgress(train.Progress{Step: w.done, Steps: w.fits * stepsPerFit, Epochs: p.Epochs})
	}
}

// join gives the bench's model the members as one network, each in proportion to its vote.
func (b bench) join(ctx context.Context, members []member, votes []float64) (*train.Model[float32], error) {
	a, params, total := &b.model.Architecture, graph.NewParams[float32](0), 0.0
	for _, vote := range votes {
		total += vote
	}
	for i, m := range members {
		if votes[i] == 0 {
			continue
		}
		own := m.net.Params()
		for _, name := range own.Names() {
			if err := params.Set(memberPrefix(len(a.Members))+name, own.Values(name), own.Tensor(name).Shape()...); err != nil {
				return nil, err
			}
		}
		m.Hidden, m.Share = slices.Clone(m.Hidden), votes[i]/total
		a.Members = append(a.Members, m.Member)
	}
	declared, err := declareEnsemble(b.model)
	if err != nil {
		return nil, err
	}
	net, err := train.NewFrom[float32](declared, b.x.Cols, params)
	if err != nil {
		return nil, err
	}
	b.model.network = networkOf[float32]{net}
	return net, b.matchTotals(ctx, net)
}
