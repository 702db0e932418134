package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/internal/modelfile"
	"github.com/xigua-nn/xigua/models"
)

func stemOf(dataPath string) string {
	stem := strings.TrimSuffix(filepath.Base(dataPath), ".gz")
	if stem = strings.TrimSuffix(stem, filepath.Ext(stem)); stem == stdinPath || stem == "" {
		return "model"
	}
	return stem
}

const modelEnding = ".safetensors"

// newModelPath names a model after its data, with a name that no file has.
func newModelPath(dataPath string) string {
	stem := stemOf(dataPath)
	path := stem + modelEnding
	for i := 2; exists(path); i++ {
		path = fmt.Sprint(stem, "-", i, modelEnding)
	}
	return path
}

func (f *fitFlags) checkOutput(cmd *cobra.Command, dataPath, output string) error {
	if output == "" || output == stdinPath {
		return errors.New("name the file to save the model in with -o MODEL")
	}
	return outputFile{flag: "-o", path: output, inputs: []string{dataPath, f.input.options.Labels}}.check(cmd)
}

// saveModel never replaces a file that the user did not name. If another run has taken the default
// name since this one began, the model gets the next.
func (f *fitFlags) saveModel(cmd *cobra.Command, dataPath string, model *models.Model) error {
	if cmd.Flags().Changed("output") {
		return model.Save(f.output)
	}
	var content bytes.Buffer
	if err := model.Write(&content); err != nil {
		return err
	}
	for {
		err := modelfile.Output{Path: f.output}.Create(content.Bytes())
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		f.output = newModelPath(dataPath)
	}
}

// outputFile is a file that a flag names.
type outputFile struct {
	flag, path string
	endings    []string // by which other programs know its kind; none for a model, which may have any name
	inputs     []string
	isOptional bool
}

var kindByEnding = map[string]modelfile.Kind{".html": modelfile.HTML, ".svg": modelfile.SVG, ".onnx": modelfile.ONNX, ".dot": modelfile.DOT}

func (p outputFile) kind() modelfile.Kind {
	if p.endings == nil {
		return modelfile.Model
	}
	return kindByEnding[p.endings[0]]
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
	if p.endings != nil && !slices.Contains(p.endings, strings.ToLower(filepath.Ext(p.path))) {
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
	if err := modelfile.CheckWritable(p.path, p.kind()); err != nil {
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
