package docs

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var packages = strings.Fields(`context errors fmt io/fs os time gorgonia.org/gorgonia gorgonia.org/tensor
	./book ./cluster ./data ./data/files ./graph ./layers ./models ./onnx ./optim ./train`)

// goProgram makes one program of a page's blocks, each of which sees the variables of those before it.
// The pages leave out the handling of errors, so it ends at the first.
func goProgram(t *testing.T, blocks []string) []byte {
	var body strings.Builder
	for _, block := range blocks {
		const before = "package p; func f() {\n"
		source := before + block + "\n}"
		file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
		require.NoError(t, err, block)
		body.WriteString("{\n")
		statements := file.Decls[0].(*ast.FuncDecl).Body.List
		for i, statement := range statements {
			body.WriteString(source[statement.Pos()-1:statement.End()-1] + "\n")
			assignment, _ := statement.(*ast.AssignStmt)
			for j := 0; assignment != nil && j < len(assignment.Lhs); j++ {
				name, _ := assignment.Lhs[j].(*ast.Ident)
				isHandled := i+1 < len(statements) && strings.HasPrefix(source[statements[i+1].Pos()-1:], "if errors.Is(err")
				if name != nil && name.Name == "err" && !isHandled {
					body.WriteString("if err != nil { return err }\n")
				} else if name != nil && name.Name != "_" {
					fmt.Fprintf(&body, "_ = %s\n", name.Name)
				}
			}
		}
	}
	code := fmt.Sprintf(`func main() { if err := page(context.Background(), 1); err != nil { panic(err) } }
		func page(ctx context.Context, seed uint64) (err error) { %s %s; return nil }`, &body, strings.Repeat("}", len(blocks)))
	imports := "package main\n"
	for _, name := range packages {
		if regexp.MustCompile(`[^\w."]` + path.Base(name) + `\.[A-Z]`).MatchString(code) {
			imports += fmt.Sprintf("import %q\n", regexp.MustCompile(`^\.`).ReplaceAllString(name, "github.com/xigua-nn/xigua"))
		}
	}
	return []byte(imports + code)
}
