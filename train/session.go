package train

import (
	"errors"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/internal/weights"
)

// Session holds named parameters, once, for any number of steps that train them and functions that predict with
// them. A parameter comes into being when a step or a function that declares it first runs.
//
// A session is for one goroutine at a time, but its functions may run at once while no parameter changes.
type Session[T graph.Float] struct {
	// Threads is the most that later steps and functions use; 0 means GOMAXPROCS. The results are the same for any number.
	Threads int

	params    *weights.Set // packed, so that the plans work on them in place
	steps     []*Step[T]
	functions []*predictor[T]
	blends    map[[2]string]*blend[T] // by the prefixes
	averageOf *Session[T]             // if set, it shares parameters with that, which alone may change them

	// These serve to catch misspelt names.
	isGiven     map[string]bool // the parameters that a step has declared, or that were set
	isLoaded    bool
	earlyCopies [][2]string // the prefixes of those that came before their parameters
}

var errNoSession = errors.New("the session is nil or empty: get one from train.NewSession")

// NewSession returns a session with no parameters yet. The seed decides their starting values, and what dropout
// and random nodes draw.
func NewSession[T graph.Float](seed uint64) *Session[T] {
	return newSession[T](pack(graph.NewParams[T](seed)))
}

func newSession[T graph.Float](packed *weights.Set) *Session[T] {
	return &Session[T]{params: packed, blends: map[[2]string]*blend[T]{}, isGiven: map[string]bool{}}
}

func (s *Session[T]) check() error {
	if s == nil || s.params == nil {
		return errNoSession
	}
	return nil
}

// checkOwn is check for a call that changes the parameters, or keeps a checkpoint of them.
func (s *Session[T]) checkOwn() error {
	if err := s.check(); err != nil || s.averageOf == nil {
		return err
	}
	return errors.New("a session of averages only predicts and saves: use the session of its step, or give its Params to a new one")
}

// The random streams of the steps, of their validations and of the functions alternate.
const (
	validationStream = 1
	functionStream   = 2
	streamsEach      = 3
)

// newStore returns a store for the states and the random numbers of one step or function.
func (s *Session[T]) newStore(stream int) *graph.Store[T] {
	store := graph.NewStore[T]((*graph.Params)(s.params), s.Threads)
	store.Stream = uint64(stream)
	return store
}
