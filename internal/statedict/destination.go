package statedict

import (
	"errors"
	"fmt"
	"math"

	"github.com/xigua-nn/xigua/internal/tensorfile"
	"github.com/xigua-nn/xigua/internal/weights"
	"gorgonia.org/tensor"
)

// destination is a parameter that is filled from a source, as the file goes by.
type destination struct {
	source
	param  *weights.Packed
	isTerm bool // the parameter is the sum of several sources
	isCopy bool // an earlier tensor has filled the parameter, and this one must equal it
}

// chunkSize is a number of whole rows of a reversed source. Each is a column of the parameter, so
// enough of them fill a cache line at a time, unless they would be much of the tensor.
func (d destination) chunkSize() int {
	const lineValues = 16
	rowSize := d.places * d.channels
	rows := d.param.Size() / rowSize
	return rowSize * max(1, tensorfile.ChunkSize/rowSize, min(lineValues, rows/64))
}

// take stores the parameter's share of a chunk that lies at from in the source's tensor.
func (d destination) take(chunk []float64, from int) error {
	start := max(from, d.offset)
	end := min(from+len(chunk), d.offset+d.param.Size())
	if start >= end {
		return nil
	}
	values := chunk[start-from : end-from]
	if d.isReversed() {
		return d.storeReversed(values, start-d.offset)
	}
	return d.store(values, start-d.offset)
}

// storeReversed takes whole rows of the axes (output, channel, place) to (place, channel, output).
func (d destination) storeReversed(values []float64, from int) error {
	rowSize := d.places * d.channels
	outputs := d.param.Size() / rowSize
	firstOutput := from / rowSize
	column := make([]float64, len(values)/rowSize)
	for channel := range d.channels {
		for place := range d.places {
			for i := range column {
				column[i] = values[i*rowSize+channel*d.places+place]
			}
			if err := d.store(column, (place*d.channels+channel)*outputs+firstOutput); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d destination) store(values []float64, from int) error {
	if d.isCopy {
		return d.compare(values, from)
	}
	if d.isTerm {
		sums := make([]float64, len(values))
		d.param.ReadAt(sums, from)
		for i, v := range values {
			sums[i] += v
		}
		values = sums
	}
	for _, v := range values {
		if !(math.Abs(v) <= math.MaxFloat32) {
			return fmt.Errorf("it holds %v", v)
		}
	}
	d.param.WriteAt(values, from)
	return nil
}

var errUnequal = errors.New("it is tied to another tensor, but their values differ: skip one, or give each its own parameter")

func (d destination) compare(values []float64, from int) error {
	stored := make([]float64, len(values))
	d.param.ReadAt(stored, from)
	for i, v := range values {
		if v != stored[i] && (d.param.Dtype() != tensor.Float32 || float32(v) != float32(stored[i])) {
			return errUnequal
		}
	}
	return nil
}
