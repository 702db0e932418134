package train

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/graphfile"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/internal/weights"
)

// Runner runs a saved network without its source. Any number of goroutines may share it, and it holds the
// weights once.
type Runner[T graph.Float] struct {
	// Metadata is that of the model that was saved.
	Metadata map[string]string

	file    *graphfile.File
	params  *weights.Set
	byName  map[string]*Runner[T]
	saved   *graphfile.Function // nil if the file has several, and none has been chosen
	callers callerPool[T]
}

// TensorSpec describes an input or an output of a [Runner].
type TensorSpec struct {
	Name      string
	IsInteger bool
	Shape     string // such as "batch, steps, 64". An output has ? for a length that follows the symbols in another way
}

// ErrNeedsSource is the error of opening a file that has weights, but no graph, and of saving a session's function to one.
var ErrNeedsSource = errors.New("the file runs only with the network's source")

// Open reads a file that a [Model], a [MultiModel], a [Session] or one of its functions has saved. The weights
// are converted to precision T. A Model has the input "input" and the output "output".
func Open[T graph.Float](path string) (*Runner[T], error) { return modelfile.Load(path, OpenFrom[T]) }

// OpenFrom is [Open] from a reader, such as one for a file that go:embed has put into the program.
func OpenFrom[T graph.Float](r io.Reader) (*Runner[T], error) {
	saved, err := readIn[T](r)
	if err != nil {
		return nil, err
	}
	switch _, isReadyMade := saved.Metadata[modelfile.ArchitectureKey]; {
	case isReadyMade:
		return nil, errors.New("the file is a ready-made model: use models.Load")
	case saved.graph == "":
		return nil, fmt.Errorf("%w, since it was saved without a graph: load it with that, and save it again", ErrNeedsSource)
	}
	maps.Copy(saved.tensors, saved.tables)
	file, used, err := graphfile.Decode(saved.graph, saved.tensors)
	if err != nil {
		return nil, err
	}
	params := pack(graph.NewParams[T](0))
	for _, name := range slices.Concat(used, slices.Sorted(maps.Keys(saved.tables))) {
		if err := params.Put(name, saved.tensors[name]); err != nil {
			return nil, err
		}
	}
	params.Seal()
	return newRunner[T](file, params, saved.Metadata)
}

func newRunner[T graph.Float](file *graphfile.File, params *weights.Set, metadata map[string]string) (*Runner[T], error) {
	all := &Runner[T]{Metadata: metadata, file: file, params: params, byName: map[string]*Runner[T]{}}
	for _, f := range file.Functions {
		r := &Runner[T]{Metadata: metadata, file: file, params: params, byName: all.byName, saved: f}
		r.callers.turns = make(chan struct{}, runtime.GOMAXPROCS(0))
		all.byName[f.Name] = r
	}
	if len(all.byName) == 1 {
		return all.Function(file.Functions[0].Name)
	}
	return all, nil
}

// Functions lists the names of the file's functions.
func (r *Runner[T]) Functions() []string {
	if r == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(r.byName))
}

// Function returns the runner for one of several functions in a file. All share the weights.
func (r *Runner[T]) Function(name string) (*Runner[T], error) {
	if r == nil || r.byName[name] == nil {
		return nil, fmt.Errorf("the file has no function %q, only %q", name, r.Functions())
	}
	if err := refusalOf(r.byName[name].saved); err != nil {
		return nil, err
	}
	return r.byName[name], nil
}

// refusalOf returns nil for a function that has graphs.
func refusalOf(f *graphfile.Function) error {
	if f.Refusal == "" {
		return nil
	}
	return fmt.Errorf("%w: the graph of %q could not be saved: %s", ErrNeedsSource, f.Name, f.Refusal)
}

func (r *Runner[T]) check() error {
	switch {
	case r == nil || r.file == nil:
		return errors.New("the runner is nil or empty: get one from train.Open")
	case r.saved == nil:
		return fmt.Errorf("the file has the functions %q: choose one with Function", r.Functions())
	}
	return nil
}

// Inputs describes what [Runner.Run] takes. It is empty until one of several functions has been chosen.
func (r *Runner[T]) Inputs() []TensorSpec {
	if r.check() != nil {
		return nil
	}
	return specsOf(r.saved.Inputs)
}

// Outputs describes what it returns.
func (r *Runner[T]) Outputs() []TensorSpec {
	if r.check() != nil {
		return nil
	}
	return specsOf(r.saved.Outputs)
}

func specsOf(ports []graphfile.Port) (specs []TensorSpec) {
	for _, p := range ports {
		specs = append(specs, TensorSpec{p.Name, p.Type == graphfile.Ints, strings.Join(p.Shape, ", ")})
	}
	return specs
}

// Run is [MultiFunction.Run]. A size for which the file has no graph is an error that names those that it has.
// A function with states needs [Runner.NewCaller].
func (r *Runner[T]) Run(batch graph.Tensors) (graph.Tensors, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.saved.HasState() {
		return nil, errors.New("the function keeps a state from one run to the next, so each of its users needs a copy: get one from NewCaller")
	}
	caller := r.callers.take(r)
	defer r.callers.giveBack(caller)
	if r.saved.LargestPiece > 0 {
		return r.runInPieces(caller, batch)
	}
	return caller.Run(batch)
}
