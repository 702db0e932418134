package files

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xigua-nn/xigua/data"
)

func openDelimited(text io.Reader, sample []byte, options Options) (*source, error) {
	best := findSeparator(sample, options.Separator)
	if best.err != nil && (len(best.records) == 0 || errors.Is(best.err, errNotUTF8)) {
		return nil, explain(best.err)
	}
	isRowNamed := best.hasRowNames && options.Header != HeaderNo
	if isRowNamed {
		options.Header = HeaderYes
	}
	l, records, err := findLayout(best.records, options)
	if err != nil {
		return nil, err
	}
	if isRowNamed {
		l.dropRowNames(records, options)
	}
	if last := strings.TrimSpace(records[len(records)-1].cells[0]); l.width == 1 && options.Separator == 0 && strings.Contains(last, " ") && isNumber(last) {
		options.note("took %.80q for one number: if spaces separate columns, set the Separator option to a space", last)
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
