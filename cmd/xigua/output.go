package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/internal/modelfile"
)

func stemOf(dataPath string) string {
	stem := strings.TrimSuffix(filepath.Base(dataPath), ".gz")
	if stem = strings.TrimSuffix(stem, filepath.Ext(stem)); stem == stdinPath || stem == "" {
		return "model"
	}
	return stem
}

// newModelPath names a model after its data. A file that the user did not name is never replaced.
func newModelPath(dataPath string) string {
	stem := stemOf(dataPath)
	path := stem + ".safetensors"
	for i := 2; exists(path); i++ {
		path = fmt.Sprint(stem, "-", i, ".safetensors")
	}
	return path
}

// outputFile is where a picture or a page goes. Its name must have one of the endings, so that a
// slip such as -o *.json cannot replace a file of another kind.
type outputFile struct {
	flag, path      string
	endings, inputs []string
	isOptional      bool
}

func addReportFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "report", "", "`FILE`.html to write with the scores, errors and important columns")
}

func reportFile(path string, others ...string) outputFile {
	return outputFile{flag: "--report", path: path, endings: []string{".html", ".htm"}, inputs: others, isOptional: true}
}

func (p outputFile) check(cmd *cobra.Command) error {
	if p.isOptional && p.path == "" || !writesFiles(cmd) {
		return nil
	}
	if !slices.Contains(p.endings, strings.ToLower(filepath.Ext(p.path))) {
		return fmt.Errorf("%s is %q, but it must name a file that ends in %s", p.flag, p.path, strings.Join(p.endings, " or "))
	}
	existing, _ := os.Stat(p.path)
	own, _ := filepath.Abs(p.path)
	for _, input := range p.inputs {
		info, _ := os.Stat(input)
		if file, redirected := cmd.InOrStdin().(*os.File); redirected && input == stdinPath {
			info, _ = file.Stat()
		}
		if other, _ := filepath.Abs(input); other == own || os.SameFile(existing, info) {
			return fmt.Errorf("%s: cannot write to %s: it would replace the input %s", p.flag, p.path, sourceName(input))
		}
	}
	if err := modelfile.CheckWritable(p.path); err != nil {
		return fmt.Errorf("%s: %w", p.flag, err)
	}
	return nil
}

// save leaves the file alone unless the whole picture could be drawn.
func (p outputFile) save(cmd *cobra.Command, draw func(io.Writer) error) error {
	if err := p.check(cmd); err != nil {
		return err
	}
	var picture bytes.Buffer
	if err := draw(&picture); err != nil {
		return err
	}
	return modelfile.Replace(p.path, picture.Bytes())
}

func (p outputFile) saveAndNote(cmd *cobra.Command, draw func(io.Writer) error) error {
	err := p.save(cmd, draw)
	if err == nil {
		notef(cmd, "wrote %s", p.path)
	}
	return err
}
