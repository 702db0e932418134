package report_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/report"
)

var awkward = []string{
	"含糖率", `</td><script>document.title="run"</script>`, `"><img src=x onerror="document.title='run'">`, "{{.}}&amp;", strings.Repeat("long", 80),
}

// pages returns the page of a classifier and that of a regression, with awkward names everywhere.
func pages(t *testing.T) (classes, quantity string) {
	t.Helper()
	const rows = 120
	random := rand.New(rand.NewPCG(1, 2))
	var columns []*data.Column
	labels, amounts := make([]string, rows), make([]float64, rows)
	for i, name := range awkward {
		values := make([]float64, rows)
		for row := range values {
			if values[row] = random.Float64(); i == 0 {
				labels[row], amounts[row] = awkward[int(2*values[row])], 100*values[row]+9*random.NormFloat64()
			}
		}
		columns = append(columns, data.Numbers(name, values))
	}
	inputs := table(t, columns...)
	page := func(target *data.Column) string {
		var text strings.Builder
		require.NoError(t, report.Training(t.Context(), &text, fit(t, models.Ensemble{Epochs: 8}, inputs, target), inputs, target))
		return text.String()
	}
	return page(data.Texts("好瓜</title><script>", labels)), page(data.Numbers("</svg><b>价格", amounts))
}

func TestAPageHasEveryPartAndNeedsNoOtherFile(t *testing.T) {
	classes, quantity := pages(t)
	for page, parts := range map[string][]string{
		classes:  {"Learning curves", "Confusion matrix", "Calibration", "Precision", "AUC", "gives the target away"},
		quantity: {"Learning curves", "Predicted against actual", "RMSE"},
	} {
		for _, part := range append(parts, "Permutation importance", "number from 0", "trained on every row (120)") {
			assert.Contains(t, page, part)
		}
		assert.Regexp(t, `id="importance"[^>]*>\s*<tr><td class="name">含糖率<`, page)
		assert.NotRegexp(t, `<(script|img|link|iframe)|url\(|ZgotmplZ|NaN`, page)
	}
}

// probe runs after the page has loaded, and leaves what it finds in the document.
const probe = `<script>
const texts = selector => [...document.querySelectorAll(selector)].map(e => e.textContent).join("|")
const box = document.documentElement
document.body.dataset.found = [document.title, texts("#columns .name"), document.querySelectorAll("script, img").length,
	box.scrollWidth <= box.clientWidth, [...document.querySelectorAll("svg")].filter(e => e.getBoundingClientRect().height > 200).length].join(";;")
</script>`

func TestPagesInABrowser(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("it needs chromium, which .ci/run installs")
	}
	classes, quantity := pages(t)
	for page, title := range map[string]string{classes: "好瓜</title><script>", quantity: "</svg><b>价格"} {
		folder := t.TempDir()
		// Without its policy, the page must be safe by its escaping alone.
		page = regexp.MustCompile(`<meta http-equiv[^>]*>`).ReplaceAllString(page, "")
		require.NoError(t, os.WriteFile(filepath.Join(folder, "page.html"), []byte(page+probe), 0o600))
		arguments := strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync --window-size=900,700 --dump-dom")
		if os.Geteuid() == 0 { // Chromium has no sandbox for root
			arguments = append(arguments, "--no-sandbox")
		}
		arguments = append(arguments, "--user-data-dir="+filepath.Join(folder, "profile"), "file://"+filepath.Join(folder, "page.html"))
		dom, err := exec.CommandContext(t.Context(), browser, arguments...).Output()
		require.NoError(t, err)
		found := regexp.MustCompile(`data-found="([^"]*)"`).FindSubmatch(dom)
		require.NotNil(t, found)
		assert.Equal(t, fmt.Sprintf("Model of %s;;%s;;1;;true;;2", title, strings.Join(awkward, "|")), html.UnescapeString(string(found[1])))
	}
}
