package modelfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
)

// Kind is a kind of file that we write. A file is replaced only by one of its own kind, which its
// content tells: a name may be anything.
type Kind string

// The kinds, in the words of an error message.
const (
	Model      Kind = "a xigua model"
	Checkpoint Kind = "a xigua checkpoint"
	ONNX       Kind = "an ONNX model"
	HTML       Kind = "an HTML page"
	SVG        Kind = "an SVG picture"
	DOT        Kind = "a Graphviz graph"
	unknown    Kind = "of the same kind"
)

// CheckpointKey is the metadata entry that makes a file a checkpoint.
const CheckpointKey = "xigua.checkpoint"

// ArchitectureKey is the one that makes it a ready-made model, whose source every build has.
const ArchitectureKey = "xigua.architecture"

const (
	signatureBytes = 4096
	xmlProlog      = `(?is)^\x{FEFF}?\s*(<\?xml.*?\?>\s*|<!--.*?-->\s*)*`
)

var signatures = map[Kind]*regexp.Regexp{
	HTML: regexp.MustCompile(xmlProlog + `<(!doctype\s+)?html[\s>]`),
	SVG:  regexp.MustCompile(xmlProlog + `<(!doctype\s+)?svg[\s>]`),
	DOT:  regexp.MustCompile(`^\s*(strict\s+)?(di)?graph\b[^\n,]*\s*\{`),
	// Protobuf writes the fields in order: the IR version, then one of those up to the graph.
	ONNX: regexp.MustCompile(`^\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a]`),
}

// kindOf reads only the start of a file, so it also knows a model that is cut short or damaged.
func kindOf(r io.Reader) (Kind, error) {
	start, err := io.ReadAll(io.LimitReader(r, signatureBytes))
	if err != nil {
		return unknown, err
	}
	var header bytes.Buffer
	_, _ = readHeader(&header, io.MultiReader(bytes.NewReader(start), r)) // what could be read is enough
	header.Next(lengthBytes)
	switch {
	case bytes.Contains(header.Bytes(), []byte(`"`+CheckpointKey+`":`)):
		return Checkpoint, nil
	case bytes.Contains(header.Bytes(), []byte(`"xigua.`)):
		return Model, nil
	}
	for kind, signature := range signatures {
		if signature.Match(start) {
			return kind, nil
		}
	}
	return unknown, nil
}

// checkKind fails unless the ordinary file at path may be written, and is empty or of that kind.
func checkKind(path string, want Kind) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0) // a rename alone would ignore write protection
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.Size() == 0 {
		return err
	}
	kind, err := kindOf(file)
	if err == nil && (kind != want || kind == unknown) {
		return fmt.Errorf("the file there is not %s, so it stays: choose another name, or delete it first", want)
	}
	return err
}
