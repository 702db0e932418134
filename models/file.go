package models

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/train"
)

// Save writes the model to path as one safetensors file. After a failure the path still holds
// what it held before.
func (m *Model) Save(path string) error {
	if err := m.check(); err != nil {
		return err
	}
	return m.network.Save(path)
}

// Write writes to w what [Model.Save] would save.
func (m *Model) Write(w io.Writer) error {
	if err := m.check(); err != nil {
		return err
	}
	return m.network.Write(w)
}

// Load opens a saved model of any kind.
func Load(path string) (*Model, error) {
	return modelfile.Load(path, Read)
}

// Read is [Load] from a reader. It refuses a file that is cut short, was altered, or whose parts
// do not fit each other.
func Read(r io.Reader) (*Model, error) {
	saved, err := train.Read(r)
	if err != nil {
		return nil, err
	}
	m, err := described(saved.Metadata)
	if err != nil {
		return nil, err
	}
	kind, known := kinds[m.Architecture.Kind]
	if !known {
		return nil, fmt.Errorf("the model is of kind %q, but this version of xigua knows only %v", m.Architecture.Kind, slices.Sorted(maps.Keys(kinds)))
	}
	if err := cmp.Or(checkSize(m, 1), m.Decision.validate(m)); err != nil {
		return nil, err
	}
	declared, err := kind.declare(m)
	if err != nil {
		return nil, err
	}
	if m.network, err = kind.restore(saved, declared); err != nil {
		return nil, err
	}
	if m.network.Inputs() != m.inputWidth() {
		return nil, fmt.Errorf("the saved weights read %d inputs, but the saved columns give %d", m.network.Inputs(), m.inputWidth())
	}
	m.rows, err = data.NewRowEncoder(m.Inputs)
	return m, err
}

// entry is a part of a model that is saved as JSON in the file's metadata.
type entry struct {
	key      string
	part     any
	required bool
}

func (m *Model) entries(moreTargets *[]*data.TargetEncoder) []entry {
	return []entry{
		{modelfile.ArchitectureKey, &m.Architecture, true}, {"xigua.inputs", m.Inputs, true}, {"xigua.target", m.Target, true},
		{"xigua.more_targets", moreTargets, false}, {"xigua.decision", &m.Decision, false}, {"xigua.rarer", &m.rarer, false},
		{"xigua.summary", &m.Summary, false},
	}
}

// finish completes a fitted model.
func (m *Model) finish() error {
	m.Summary = m.Training.summary()
	return m.describe()
}

// describe writes the model's parts into the metadata of its network.
func (m *Model) describe() (err error) {
	for _, e := range m.entries(new(m.Targets[1:])) {
		text, err := json.Marshal(e.part)
		if err != nil {
			return err
		}
		if isEmpty := slices.Contains([]string{"null", "[]", `""`}, string(text)); !isEmpty {
			m.network.metadata()[e.key] = string(text)
		}
	}
	m.rows, err = data.NewRowEncoder(m.Inputs)
	return err
}

// described undoes describe. The encoders validate themselves as they are read.
func described(metadata map[string]string) (*Model, error) {
	m := &Model{Inputs: new(data.InputEncoder), Target: new(data.TargetEncoder)}
	var moreTargets []*data.TargetEncoder
	for _, e := range m.entries(&moreTargets) {
		text, present := metadata[e.key]
		if !present && e.required {
			return nil, fmt.Errorf("the file has no %s: it is a checkpoint, or a network of your own for train.Load", e.key)
		}
		if err := json.Unmarshal([]byte(text), e.part); present && err != nil {
			return nil, fmt.Errorf("%s: %w", e.key, err)
		}
	}
	return m, m.setTargets(append([]*data.TargetEncoder{m.Target}, moreTargets...))
}
