package train

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
)

// Model is a network with its weights, in precision T. Any number of goroutines may predict with
// it, also while it is being fitted: they see the old weights until the fit returns.
type Model[T graph.Float] struct {
	// Metadata is saved and loaded with the model.
	Metadata map[string]string

	network         Network
	inputs, outputs int
	largestPiece    int
	forward         []string // the parameters that prediction uses
	layout          string   // of a [MultiModel]: the names and shapes of the parts of a row
	version         atomic.Pointer[version[T]]

	changing  sync.Mutex // guards the fields below, and is held while the weights are replaced
	isFitting bool
	trained   position
	optimizer optimizerState[T]
	versions  int // of the weights so far
}

var errFitting = errors.New("the model is being fitted, and that fit would overwrite its weights: wait for Fit to return")

// New returns an untrained model for rows of so many inputs. Its starting weights depend on seed.
func New[T graph.Float](network Network, inputs int, seed uint64) (*Model[T], error) {
	return newModel[T](network, inputs, pack(graph.NewParams[T](seed)))
}

// NewFrom returns a model that starts from a copy of params. Those must be in precision T, and hold
// every parameter that prediction uses.
func NewFrom[T graph.Float](network Network, inputs int, params *graph.Params) (*Model[T], error) {
	if params == nil {
		return nil, errors.New("the parameters are nil")
	}
	packed := pack(params)
	packed.Seal()
	return newModel[T](network, inputs, packed)
}

// pack copies params into the form in which a model holds them.
func pack(params *graph.Params) *weights.Set { return (*weights.Set)(params).Packed() }

func newModel[T graph.Float](network Network, inputs int, packed *weights.Set) (*Model[T], error) {
	if inputs < 1 {
		return nil, fmt.Errorf("a network needs at least 1 input, not %d", inputs)
	}
	// Two rows, since one would hide an output whose rows are not the examples.
	b := network.declare((*graph.Params)(packed), graph.Predicting, 2, inputs)
	prediction := b.prediction(network)
	if b.Err() != nil {
		return nil, b.Err()
	}
	m := &Model[T]{Metadata: map[string]string{}, network: network, inputs: inputs, outputs: prediction.DataSize() / 2, largestPiece: largestPiece(b.Graph())}
	for _, n := range append(b.Params(), b.Buffers()...) {
		m.forward = append(m.forward, n.Name())
	}
	m.publish(packed.Packed()) // the same buffers, without the scratch memory of initialising
	if err := m.checkRowsApart(); err != nil {
		return nil, err
	}
	return m, nil
}

// checkRowsApart predicts one row beside two different ones, to catch a network that mixes rows.
func (m *Model[T]) checkRowsApart() error {
	x, y := make([]T, 2*m.inputs), make([]T, 4*m.outputs)
	for try := range 2 {
		for i := range x {
			x[i] = T((1 + i%m.inputs + try*(i/m.inputs)) % 2) // numbers that are tokens too
		}
		if err := m.PredictInto(y[2*try*m.outputs:][:2*m.outputs], x); err != nil {
			return err
		}
		m.version.Load().store.Reset() // so that random nodes draw the same numbers in both tries
	}
	for i, first := range y[:m.outputs] {
		if second := y[2*m.outputs+i]; first != second && !notFinite(first+second) {
			return errors.New("the prediction for a row depends on the other rows of its batch: mix rows only if b.Mode() is graph.Training")
		}
	}
	return nil
}

func (m *Model[T]) check() error {
	if m == nil || m.version.Load() == nil {
		return errors.New("the model is nil or empty: get one from train.New or train.Load")
	}
	return nil
}

// Inputs is the number of columns that the model reads.
func (m *Model[T]) Inputs() int { return m.inputs }

// Outputs is the number of columns that it predicts.
func (m *Model[T]) Outputs() int { return m.outputs }

// Network returns the network that the model was made with.
func (m *Model[T]) Network() Network { return m.network }

// Summary lists the network's layers, with their shapes and their numbers of weights.
func (m *Model[T]) Summary() graph.Summary {
	return m.network.declare(m.packedParams(), graph.Predicting, 2, m.inputs).Summary()
}

// Params returns a copy of the weights.
func (m *Model[T]) Params() *graph.Params { return m.packedParams().Clone() }

func (m *Model[T]) packedParams() *graph.Params {
	if v := m.version.Load(); v != nil {
		return v.params()
	}
	return graph.NewParams[T](0)
}

// SetParams copies params into the model's parameters of the same names, so that the next fit starts its
// optimiser afresh. That is an error during a fit.
func (m *Model[T]) SetParams(params *graph.Params) error {
	if err := m.check(); err != nil {
		return err
	}
	if params == nil {
		return errors.New("the parameters are nil")
	}
	own := m.version.Load().weights
	replacements := map[string]*weights.Packed{}
	for _, name := range params.Names() {
		if own.Value(name) == nil {
			return fmt.Errorf("the model has no parameter %q among %q", name, own.Names())
		}
		replacements[name] = weights.Pack(params.Tensor(name))
	}
	return m.replace(replacements)
}

// replace publishes a version that shares all other weights with the current one.
func (m *Model[T]) replace(replacements map[string]*weights.Packed) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.isFitting {
		return errFitting
	}
	next := m.version.Load().weights.Packed()
	for _, name := range slices.Sorted(maps.Keys(replacements)) {
		if err := next.Put(name, replacements[name]); err != nil {
			return err
		}
	}
	m.publish(next)
	return nil
}

// publish makes packed, which must not change afterwards, the model's weights.
// The caller holds the lock, or is the only one who has the model.
func (m *Model[T]) publish(packed *weights.Set) {
	m.version.Store(newVersion[T](packed, m.versions))
	m.versions++
	m.optimizer = optimizerState[T]{} // which belonged to the old weights
}

// current returns the packed weights, which must not be changed, and the training that they have had.
func (m *Model[T]) current() (*weights.Set, position) {
	m.changing.Lock()
	defer m.changing.Unlock()
	return m.version.Load().weights, m.trained
}

// beginFit fails if another fit has begun and not ended.
func (m *Model[T]) beginFit() error {
	if err := m.check(); err != nil {
		return err
	}
	m.changing.Lock()
	defer m.changing.Unlock()
	if m.isFitting {
		return errFitting
	}
	m.isFitting = true
	return nil
}

func (m *Model[T]) endFit() {
	m.changing.Lock()
	defer m.changing.Unlock()
	m.isFitting = false
}
