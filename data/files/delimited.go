package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/xigua-nn/xigua/data"
)

func openDelimited(r io.Reader, options Options) (*source, error) {
	text, sample, err := openText(r, options.Encoding)
	if err != nil {
		return nil, err
	}
	best := findSeparator(sample, options.Separator)
	if best.err != nil && (len(best.records) == 0 || errors.Is(best.err, errNotUTF8)) {
		return nil, explain(best.err)
	}
	l, records, err := findLayout(best.records, options)
	if err != nil {
		return nil, err
	}
	rows := &rowReader{
		layout: l, options: options, next: newSplitter(text, best.dialect).next,
		hint: fmt.Sprintf(" (the separator is %q)", best.separator),
	}
	if options.Decimal != 0 {
		return rows.open(options.Decimal, data.Stated)
	}
	return rows.open(findDecimal(records, best.separator))
}
