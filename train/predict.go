package train

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"runtime"
	"sync"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/gorgonia"
)

// A batch is predicted in pieces whose sizes are powers of two, so that a few plans serve any size.
const pieceSizes = 9

// pieceValues bounds the largest value in a piece's graph, such as the scores of attention.
const pieceValues = 1 << 24

// largestPiece returns how many rows fit into a piece, by the graph of a batch of two.
func largestPiece(g *gorgonia.ExprGraph) int {
	largest := 1
	for _, n := range g.AllNodes() {
		if n.Op() != nil {
			largest = max(largest, n.DataSize())
		}
	}
	return max(1, 2*pieceValues/largest)
}

// version is a model's weights at one time, with the plans that predict from them.
type version[T graph.Float] struct {
	weights *weights.Set // packed, so the plans read them in place

	compiling sync.Mutex // guards store
	store     *graph.Store[T]

	// A plan has scratch memory, so each running caller needs its own. More callers than cores
	// would gain nothing, so they take turns and memory stays bounded.
	desks    []desk[T]
	lastUsed sync.Pool // hands a core the desk that is still in its cache
}

// desk holds the plans of one caller at a time.
type desk[T graph.Float] struct {
	sync.Mutex
	plans [pieceSizes]*graph.Function[T]
	_     [64]byte // keeps the locks of two desks out of one cache line
}

func newVersion[T graph.Float](packed *weights.Set, number int) *version[T] {
	store := graph.NewStore[T]((*graph.Params)(packed), 0)
	store.Seek(number, 0, 0) // or random nodes would repeat what they drew for the last version
	return &version[T]{weights: packed, store: store, desks: make([]desk[T], runtime.GOMAXPROCS(0))}
}

// params is for declaring a prediction. To read or train the weights, clone it.
func (v *version[T]) params() *graph.Params { return v.store.Params }

// Predict returns one row of predictions for each row of x.
func (m *Model[T]) Predict(x data.Matrix[T]) (data.Matrix[T], error) {
	if err := m.checkInputs(x); err != nil {
		return data.Matrix[T]{}, err
	}
	y := data.NewMatrix[T](x.Rows, m.outputs)
	return y, m.PredictInto(y.Values, x.Values)
}

// PredictInto is [Model.Predict] on row-major slices. Once it has met a batch size, it allocates
// nothing.
func (m *Model[T]) PredictInto(y, x []T) error {
	if err := m.check(); err != nil {
		return err
	}
	rows := len(x) / m.inputs
	if len(x) != rows*m.inputs || len(y) != rows*m.outputs {
		return fmt.Errorf("the model maps rows of %d numbers to rows of %d, but was given %d numbers and room for %d",
			m.inputs, m.outputs, len(x), len(y))
	}
	v := m.version.Load()
	for rows > 0 {
		size := min(bits.Len(uint(min(rows, m.largestPiece))), pieceSizes) - 1
		if err := m.predictPiece(v, size, y, x); err != nil {
			return err
		}
		rows, x, y = rows-1<<size, x[m.inputs<<size:], y[m.outputs<<size:]
	}
	return nil
}

// predictPiece predicts the first 2^size rows.
func (m *Model[T]) predictPiece(v *version[T], size int, y, x []T) (err error) {
	d := v.take()
	defer v.giveBack(d)
	if d.plans[size] == nil {
		if d.plans[size], err = m.compilePrediction(v, 1<<size); err != nil {
			return err
		}
	}
	if err := d.plans[size].Run(nil, x); err != nil {
		return err
	}
	d.plans[size].Read(0, y)
	return nil
}

func (m *Model[T]) checkInputs(x data.Matrix[T]) error {
	if err := m.check(); err != nil {
		return err
	}
	if x.Cols != m.inputs {
		return fmt.Errorf("the model reads %d columns, but the inputs have %d", m.inputs, x.Cols)
	}
	return x.Validate()
}

func (m *Model[T]) compilePrediction(v *version[T], rows int) (*graph.Function[T], error) {
	v.compiling.Lock()
	defer v.compiling.Unlock()
	b := m.network.declare(v.params(), graph.Predicting, rows, m.inputs)
	prediction := b.prediction(m.network)
	if b.Err() == nil && prediction.DataSize() != rows*m.outputs {
		b.Failf("the network gives %d outputs a row for 2 rows, but shape %v for %d", m.outputs, prediction.Shape(), rows)
	}
	return v.store.Compile(b.Builder, gorgonia.Nodes{b.x}, gorgonia.Nodes{prediction})
}

func (v *version[T]) take() *desk[T] {
	if d, ok := v.lastUsed.Get().(*desk[T]); ok && d.TryLock() {
		return d
	}
	for i := range v.desks {
		if v.desks[i].TryLock() {
			return &v.desks[i]
		}
	}
	d := &v.desks[rand.IntN(len(v.desks))]
	d.Lock()
	return d
}

func (v *version[T]) giveBack(d *desk[T]) {
	d.Unlock()
	v.lastUsed.Put(d)
}
