// Package docs holds the manual, and the tests that run what it shows.
package docs

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// page is the README or a page of the manual.
type page struct{ path, name, text string }

func pages(t *testing.T) (list []page) {
	paths, err := filepath.Glob("*.md")
	require.NoError(t, err)
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		list = append(list, page{path, strings.TrimSuffix(filepath.Base(path), ".md"), string(text)})
	}
	return list
}

var (
	fenced      = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	prompted    = regexp.MustCompile(`(?m)^\$ (.*)$`)
	inline      = regexp.MustCompile("`(go (?:run|test) [^`]*)`")
	placeholder = regexp.MustCompile(`\b(NAME|FOLDER|FILE)\b`)
)

// snippets returns the page's blocks in a language, after what testdata has to set them up.
func (p page) snippets(language string) (list []string) {
	for _, block := range fenced.FindAllStringSubmatch(p.text, -1) {
		if block[1] == language {
			list = append(list, block[2])
		} else if block[1] == "console" && language == "sh" {
			list = append(list, prompted.FindStringSubmatch(block[2])[1])
		}
	}
	for _, command := range inline.FindAllStringSubmatch(p.text, -1) {
		if language == "sh" && !placeholder.MatchString(command[1]) {
			list = append(list, command[1])
		}
	}
	if setup, err := os.ReadFile(filepath.Join("testdata", p.name+"."+language+".txt")); err == nil {
		list = slices.Insert(list, 0, string(setup))
	}
	return list
}

func TestNoCommandHidesInAnUntestedBlock(t *testing.T) {
	for _, p := range pages(t) {
		untested := fenced.ReplaceAllStringFunc(p.text, func(block string) string {
			if strings.HasPrefix(block, "```text") && !strings.Contains(block, "#SBATCH") {
				return block
			}
			return ""
		})
		require.Empty(t, regexp.MustCompile(`(?m)^(    |\$ )?(go (run|test|work)|xigua (train|predict|cv|trace|gradcheck)) .*`).FindString(untested), p.path)
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, p := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`).FindAllStringSubmatch(fenced.ReplaceAllString(p.text, ""), -1) {
			path := filepath.Join(filepath.Dir(p.path), cmp.Or(link[1], filepath.Base(p.path)))
			_, err := os.Stat(path)
			require.NoError(t, err, p.path)
			if target, _ := os.ReadFile(path); link[2] != "" {
				words := regexp.MustCompile(`[^\pL\d\n #-]`).ReplaceAllString(strings.ToLower(string(target)), "")
				require.Contains(t, strings.ReplaceAll(words, " ", "-"), "#-"+link[2]+"\n", "%s links to %s", p.path, link[0])
			}
		}
	}
}

// .ci/docs installs what the pages call, and names a Python with their packages.
func TestEverySnippetRuns(t *testing.T) {
	python := os.Getenv("XIGUA_DOCS_PYTHON")
	if python == "" {
		t.Skip("XIGUA_DOCS_PYTHON is not set")
	}
	clone, bin := t.TempDir(), t.TempDir()
	run := func(t *testing.T, program string, arguments ...string) {
		command := exec.CommandContext(t.Context(), program, arguments...)
		command.Dir, command.Env = clone, append(os.Environ(), "XIGUA_DOCS_PYTHON=", "PATH="+strings.Join([]string{bin, filepath.Dir(python), os.Getenv("PATH")}, ":"))
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output[max(0, len(output)-4000):])
	}
	root, err := filepath.Abs("..")
	require.NoError(t, err)
	run(t, "sh", "-ec", `(cd "$0" && git ls-files -co --exclude-standard | tar -cT -) | tar -x; git init -q; git add -A; go build -o "$1" ./cmd/xigua`, root, bin)
	for _, p := range pages(t) {
		t.Run(p.name, func(t *testing.T) {
			run(t, "git", "clean", "-qfdx")
			if script := p.snippets("sh"); script != nil && p.name != "README" { // .ci/run has run those of the README
				run(t, "bash", "-euxo", "pipefail", "-c", ". docs/testdata/shorten.sh\n"+strings.Join(script, "\n"))
			}
			if script := p.snippets("python"); script != nil {
				run(t, python, "-c", strings.Join(script, "\n"))
			}
			if blocks := p.snippets("go"); blocks != nil {
				path := filepath.Join(t.TempDir(), fmt.Sprint(p.name, ".go"))
				require.NoError(t, os.WriteFile(path, goProgram(t, blocks), 0o600))
				run(t, "go", "run", path)
			}
		})
	}
}
