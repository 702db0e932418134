package train

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"unsafe"

	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/optim"
)

// fingerprint sums up all that decides the course of a fit, as far as it is data. It does not depend
// on the number of ranks, so that a job may resume with another.
func (f *fit[T]) fingerprint(c *Checkpoint, targetCols int, targetOf func(row int) []T) (string, error) {
	s := f.settings
	trained, held := f.sumOfRows(f.trained, targetOf), f.sumOfRows(f.held, targetOf)
	err := f.team.Total(&trained, &held)
	hash := sha256.New()
	fmt.Fprintf(hash, "%s %T %s", identify(s.Optimizer), T(0), c.orInMemory().details)
	fmt.Fprintln(hash, s.Epochs, s.Batch, f.seed, s.InOrder, s.Patience, s.MaxErrorRate, s.MinUpdate)
	fmt.Fprintln(hash, f.x.Cols, targetCols, f.trained.total, f.held.total, uint32(uint64(trained)), uint32(uint64(held)))
	for _, name := range slices.Sorted(slices.Values(f.model.forward)) {
		start := f.store.Params.Tensor(name)
		fmt.Fprintln(hash, name, start.Shape(), checksum(0, start.Data().([]T)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// identify returns the text by which a checkpoint knows an optimiser, in any process.
func identify(o optim.Optimizer) string {
	settings, _ := json.Marshal(o) // one that has no JSON is known by its type
	return fmt.Sprintf("%T %s", o, settings)
}

// checkJob returns [ErrOtherFit] unless a saved fingerprint is that of this fit. A column of class numbers
// also matches its one-hot rows, on which earlier versions trained their classifiers.
func (f *fit[T]) checkJob(saved string) error {
	if saved == f.job {
		return nil
	}
	if f.y.Cols != 1 || f.model.outputs == 1 {
		return ErrOtherFit
	}
	oneHot := make([]T, f.model.outputs)
	job, err := f.fingerprint(f.checkpoint, len(oneHot), func(row int) []T {
		clear(oneHot)
		number := f.y.Values[row]
		if class := int(number); class >= 0 && class < len(oneHot) && T(class) == number {
			oneHot[class] = 1
		}
		return oneHot
	})
	if err == nil && saved != job {
		return ErrOtherFit
	}
	return err
}

// sumOfRows adds up, modulo 2³², a hash of each row with its place in the whole list.
func (f *fit[T]) sumOfRows(s stretch, targetOf func(row int) []T) float64 {
	var sum uint32
	for i, row := range s.rows {
		hash := checksum(checksum(uint32(s.first+i), f.x.Row(row)), targetOf(row))
		if f.weights != nil {
			hash = checksum(hash, f.settings.Weights[row:row+1])
		}
		sum += uint32((uint64(hash) * uint64(hash^0x9e3779b9)) >> 16) // a CRC is linear, so swapped rows could cancel
	}
	return float64(sum)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum[T graph.Float](before uint32, values []T) uint32 {
	return crc32.Update(before, castagnoli, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0)))))
}
