package files

import (
	"fmt"
	"os"

	"github.com/xigua-nn/xigua/data"
)

// withLabels adds the column of the Labels file to the rows of s, and keeps the two in step.
func withLabels(in *input, s *source, options Options) (*source, error) {
	path := options.Labels
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("labels: %w", err)
	}
	labelsIn := &input{ctx: in.ctx}
	in.cleanups = append(in.cleanups, func() error {
		labelsIn.close()
		return file.Close()
	})
	labels, err := labelsIn.open(file, Options{Encoding: options.Encoding, Missing: options.Missing, Note: options.Note})
	switch {
	case err != nil:
		return nil, fmt.Errorf("labels: %s: %w", path, err)
	case labels.isImages:
		return nil, fmt.Errorf("%s holds images, not labels", path)
	case labels.width != 1:
		return nil, fmt.Errorf("%s has %d columns, but labels are one", path, labels.width)
	}
	joined, done := *s, 0
	joined.mayHaveTotals = false // every row has its label
	joined.next = func(rows int) (*data.Table, error) {
		table, err := s.read(rows)
		if err != nil {
			return nil, err
		}
		more, err := labels.read(rows)
		switch {
		case err != nil:
			return nil, fmt.Errorf("labels: %s: %w", path, err)
		case more.Len() != table.Len():
			return nil, fmt.Errorf("there are %s rows, but %s has %s labels", countSoFar(done, table, rows), path, countSoFar(done, more, rows))
		}
		done += table.Len()
		column := more.Columns()[0]
		if column.Name() == data.DefaultName(0) {
			column = column.Renamed(labelName)
		}
		return table.With(column)
	}
	return &joined, nil
}

// countSoFar spells the number of rows up to the end of a block, after which a full one may have more.
func countSoFar(done int, block *data.Table, asked int) string {
	if block.Len() == asked {
		return fmt.Sprint("at least ", done+asked)
	}
	return fmt.Sprint(done + block.Len())
}
