package main

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
)

const stdinPath = "-"

// optionsAsFlags words the reader's advice for users of the command.
var optionsAsFlags = strings.NewReplacer(
	"the Encoding option (--encoding)", "--encoding",
	"the Encoding option (--encoding utf-16le)", "--encoding utf-16le",
	"the Separator option to a space", "--separator space",
	"the Separator option", "--separator",
	"the Decimal option", "--decimal",
	"the Header option", "--header",
	"the Text option", "--text",
	"the KeepTotals option", "--keep-totals",
	"the Keep option", "--keep",
	"the Number option", "--number",
	"the Date option", "--date",
	"the Dates option", "--date-order",
	"the Missing option", "--missing",
	"the Sheet option", "--sheet",
	"the Use option", "--use",
	"in the Positive setting", "with --positive",
	"the Shape setting", "--shape",
	"the IgnoreGaps setting", "--gaps ignore",
)

// inputFlags says how to read DATA.
type inputFlags struct {
	options            files.Options
	separator, decimal string
	onlyColumns        []string // if set, the cells of the others stay in the file until a fit wants them
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.Labels, "labels", "", "`FILE` with a label for each row, as IDX images have")
	flags.StringVar(&f.options.Encoding, "encoding", "", "`NAME` of the text's encoding if it is not UTF-8, such as gbk")
	flags.StringVar(&f.separator, "separator", "", "`CHAR` between cells, or tab or space (default: found from the file)")
	flags.StringVar(&f.decimal, "decimal", "", "decimal mark `CHAR`, . or , (default: found from the file)")
	flags.StringVar((*string)(&f.options.Header), "header", "auto", "whether the first row names the columns: `auto|yes|no`")
	flags.StringSliceVar(&f.options.Text, "text", nil, "`COLUMNS` to read as text even if they look like numbers")
	flags.StringSliceVar(&f.options.Number, "number", nil, "`COLUMNS` to read as numbers, with any word in them as missing")
	flags.StringSliceVar(&f.options.Date, "date", nil, "`COLUMNS` to read as dates, such as 20240105, with anything else in them as missing")
	flags.StringVar((*string)(&f.options.Dates), "date-order", "", "whether 01/02/2024 is `dmy|mdy` (default: found from the file)")
	flags.StringSliceVar(&f.options.Missing, "missing", nil, "more `WORDS` or numbers that mean no value, such as unknown,-999")
	flags.BoolVar(&f.options.KeepTotals, "keep-totals", false, "keep rows that look like totals, subtotals or means of other rows")
	flags.StringVar(&f.options.Sheet, "sheet", "", "`NAME` or number of a workbook's sheet (default: the first with cells)")
}

func (f *inputFlags) complete(cmd *cobra.Command, path string) (files.Options, error) {
	options := f.options
	options.Note = func(message string) { notef(cmd, "%s: %s", sourceName(path), optionsAsFlags.Replace(message)) }
	var separatorErr, decimalErr error
	options.Separator, separatorErr = character("--separator", f.separator)
	options.Decimal, decimalErr = character("--decimal", f.decimal)
	return options, cmp.Or(separatorErr, decimalErr)
}

func (f *inputFlags) read(cmd *cobra.Command, path string) (*data.Table, error) {
	options, err := f.complete(cmd, path)
	if err != nil {
		return nil, err
	}
	if f.onlyColumns != nil {
		return files.Outline(cmd.Context(), path, options, f.onlyColumns...)
	}
	if path != stdinPath {
		return files.ReadFile(cmd.Context(), path, options)
	}
	table, err := files.Read(cmd.Context(), cmd.InOrStdin(), options)
	return table, inFile(path, err)
}

// blocks is read for some rows at a time.
func (f *inputFlags) blocks(cmd *cobra.Command, path string) iter.Seq2[*data.Table, error] {
	return func(yield func(*data.Table, error) bool) {
		options, err := f.complete(cmd, path)
		switch {
		case err != nil:
			yield(nil, err)
		case path != stdinPath:
			files.FileBlocks(cmd.Context(), path, options)(yield)
		default:
			files.Blocks(cmd.Context(), cmd.InOrStdin(), options)(func(block *data.Table, err error) bool { return yield(block, inFile(path, err)) })
		}
	}
}

// readLabelled is read for the commands that need a target.
func (f *inputFlags) readLabelled(cmd *cobra.Command, path string) (*data.Table, error) {
	table, err := f.read(cmd, path)
	if err == nil && f.options.Labels == "" && table.Columns()[0].Kind() == data.Image {
		return nil, fmt.Errorf("%s holds images alone: name the file of their labels with --labels", sourceName(path))
	}
	return table, err
}

func character(flag, text string) (rune, error) {
	switch runes := []rune(text); {
	case text == "":
		return 0, nil
	case text == "tab" || text == `\t`:
		return '\t', nil
	case text == "space":
		return ' ', nil
	case len(runes) == 1:
		return runes[0], nil
	}
	return 0, fmt.Errorf("%s is %q, but it must be one character", flag, text)
}

func sourceName(path string) string {
	if path == stdinPath {
		return "standard input"
	}
	return path
}

// inFile adds the file's name to an error that names only a row or a column.
func inFile(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", sourceName(path), err)
}

// readWith passes a file, or standard input, to read.
func readWith[T any](cmd *cobra.Command, path string, read func(io.Reader) (T, error)) (result T, err error) {
	source := cmd.InOrStdin()
	if path != stdinPath {
		file, err := os.Open(path)
		if err != nil {
			return result, err
		}
		defer file.Close()
		source = file
	}
	result, err = read(source)
	return result, inFile(path, err)
}
