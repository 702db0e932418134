package main

import (
	"cmp"
	"fmt"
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
)

// inputFlags says how to read DATA.
type inputFlags struct {
	options            files.Options
	separator, decimal string
}

func (f *inputFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.options.Labels, "labels", "", "`FILE` with a label for each row, as IDX images have")
	flags.StringVar(&f.options.Encoding, "encoding", "", "`NAME` of the text's encoding if it is not UTF-8, such as gbk")
	flags.StringVar(&f.separator, "separator", "", "`CHAR` between cells, or tab or space (default: found from the file)")
	flags.StringVar(&f.decimal, "decimal", "", "decimal mark `CHAR`, . or , (default: found from the file)")
	flags.StringVar((*string)(&f.options.Header), "header", "auto", "whether the first row names the columns: `auto|yes|no`")
	flags.StringSliceVar(&f.options.Text, "text", nil, "`COLUMNS` to read as text even if they look like numbers")
}

func (f *inputFlags) read(cmd *cobra.Command, path string) (*data.Table, error) {
	options := f.options
	options.Note = func(message string) { notef(cmd, "%s: %s", sourceName(path), message) }
	var separatorErr, decimalErr error
	options.Separator, separatorErr = character("--separator", f.separator)
	options.Decimal, decimalErr = character("--decimal", f.decimal)
	if err := cmp.Or(separatorErr, decimalErr); err != nil {
		return nil, err
	}
	if path != stdinPath {
		return files.ReadFile(cmd.Context(), path, options)
	}
	table, err := files.Read(cmd.Context(), cmd.InOrStdin(), options)
	return table, inFile(path, err)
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
