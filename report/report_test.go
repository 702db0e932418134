package report_test

import (
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/report"
	"github.com/xigua-nn/xigua/train"
)

func ExampleRegions() {
	ctx := context.Background()
	inputs, _ := data.TableFromRows([][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}})
	and := data.Numbers("and", []int{0, 0, 0, 1})
	model, err := models.Perceptron{}.Fit(ctx, inputs, and)
	if err != nil {
		panic(err)
	}
	var svg strings.Builder
	err = report.Regions(ctx, &svg, model, inputs, and)
	fmt.Println(strings.Split(svg.String(), "\n")[1], err)
	// Output: <title>and predicted by the 2-1 perceptron</title> <nil>
}

type element struct {
	XMLName  xml.Name
	Text     string    `xml:",chardata"`
	X        float64   `xml:"x,attr"`
	Y        float64   `xml:"y,attr"`
	D        string    `xml:"d,attr"`
	Points   string    `xml:"points,attr"`
	Stroke   string    `xml:"stroke,attr"`
	Width    float64   `xml:"stroke-width,attr"`
	Dashes   string    `xml:"stroke-dasharray,attr"`
	Title    string    `xml:"title"`
	Children []element `xml:",any"`
}

func (e element) all(name string) (found []element) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
	}
	return found
}

func (e element) texts() (texts []string) {
	for _, text := range e.all("text") {
		texts = append(texts, text.Text)
	}
	return texts
}

// parse requires well-formed XML with finite numbers and nothing that runs.
func parse(t *testing.T, draw func(io.Writer) error) (svg element) {
	t.Helper()
	var text strings.Builder
	require.NoError(t, draw(&text))
	require.NotRegexp(t, `NaN|Inf|%!|<script`, text.String())
	require.NoError(t, xml.Unmarshal([]byte(text.String()), &svg))
	return svg
}

func table(t *testing.T, columns ...*data.Column) *data.Table {
	inputs, err := data.NewTable(columns...)
	require.NoError(t, err)
	return inputs
}

func fit(t *testing.T, learner models.Learner, inputs *data.Table, target *data.Column) *models.Model {
	model, err := learner.Fit(t.Context(), inputs, target)
	require.NoError(t, err)
	return model
}

func regions(t *testing.T, m *models.Model, inputs *data.Table, target *data.Column) element {
	return parse(t, func(w io.Writer) error { return report.Regions(t.Context(), w, m, inputs, target) })
}

func numbersIn(text string) (numbers []float64) {
	for _, match := range regexp.MustCompile(`-?[0-9.]+`).FindAllString(text, -1) {
		x, _ := strconv.ParseFloat(match, 64)
		numbers = append(numbers, x)
	}
	return numbers
}

func TestEachPointLiesInItsOwnRegionAtItsTicks(t *testing.T) {
	inputs := table(t, data.Numbers("a", []int{0, 0, 1, 1}), data.Numbers("b", []int{10, 20, 10, 20}))
	target := data.Texts("class", []string{"no", "no", "yes", "no"})
	svg := regions(t, fit(t, models.Perceptron{}, inputs, target), inputs, target)
	frame := svg.all("rect")[1]
	classAt := func(x, y float64) string {
		for _, region := range svg.all("g")[0].all("path") {
			for run := range slices.Chunk(numbersIn(region.D), 5) {
				if run[1] == math.Floor(y-frame.Y) && run[0] <= x-frame.X && x-frame.X < run[0]+run[2] {
					return region.Title
				}
			}
		}
		return ""
	}
	tick := func(label string) element { return svg.all("text")[slices.Index(svg.texts(), label)] }
	for row, at := range [][2]string{{"0", "10"}, {"0", "20"}, {"1.0", "10"}, {"1.0", "20"}} {
		x, y := tick(at[0]).X, tick(at[1]).Y
		require.Equal(t, target.Text(row), classAt(x, y))
		require.True(t, slices.ContainsFunc(svg.all("path"), func(p element) bool { return strings.HasPrefix(p.D, fmt.Sprintf("M%.1f %.1fm", x, y)) }))
	}
}

func TestLabelsStayText(t *testing.T) {
	const name, level, class = `密度</text><script>&"`, "]]><!--青绿", "是%s\x1b"
	inputs := table(t, data.Numbers(name, []float64{1, 5, 2, math.NaN()}), data.Texts("色泽", []string{level, "乌黑", level, "乌黑"}))
	target := data.Texts("好瓜", []string{class, "否", strings.Repeat("长", 5000), ""})
	model := fit(t, models.Perceptron{Epochs: 3}, inputs, target)

	texts := regions(t, model, inputs, target).texts()
	require.Subset(t, texts, []string{name, level, "是%s ", "否"})
	require.Less(t, len(strings.Join(texts, "")), 1000)
	require.Contains(t, strings.Join(texts, ""), "3 rows that lie on both axes (of 4)")
	require.Subset(t, parse(t, func(w io.Writer) error { return report.Network(w, model) }).texts(), []string{name, "色泽 = " + level})
	require.Contains(t, parse(t, func(w io.Writer) error {
		return report.Loss(w, "", report.Run{Name: name, History: model.Training.History})
	}).texts(), name)
}

func TestRegionsOfAQuantityAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range [][2]float64{{0, 1}, {1e9, 1e-3}, {0, 1e-20}, {-1e25, 1e24}, {7, 0}} {
		draw := func(name string) *data.Column {
			values := make([]float64, 2500)
			for i := range values {
				values[i] = c[0] + c[1]*random.Float64()
			}
			return data.Numbers(name, values)
		}
		inputs, target := table(t, draw("a"), data.Numbers("b", slices.Repeat([]int{0, 3}, 1250))), data.Numbers("y", slices.Repeat([]int{1, 2}, 1250))
		if c[1] != 0 {
			target = draw("y")
		}
		model := fit(t, models.MLP{Hidden: []int{}, Epochs: 1, Task: data.Regress}, inputs, target)
		require.Contains(t, strings.Join(regions(t, model, inputs, target).texts(), ""), "2000 of the 2500 rows")
	}
}

func TestRegionsCountOnlyTheColumnsThatAreRead(t *testing.T) {
	var ids []string
	var a, b, class []int
	for i := range 200 {
		ids, a, b, class = append(ids, fmt.Sprint("id", i)), append(a, i%7), append(b, i%5), append(class, i%25)
	}
	inputs, target := table(t, data.Texts("x1", ids), data.Numbers("x2", a), data.Numbers("x3", b)), data.Numbers("x4", class)
	model := fit(t, models.Perceptron{Epochs: 1, Task: data.Classify}, inputs, target)
	require.Subset(t, regions(t, model, inputs, nil).texts(), []string{"x2", "x3", "and 7 more"})

	inputs = table(t, data.Numbers("a", a))
	model = fit(t, models.Perceptron{Epochs: 1, Task: data.Classify}, inputs, target)
	require.ErrorContains(t, report.Regions(t.Context(), io.Discard, model, inputs, target), "this one reads 1 (a)")
	require.Error(t, report.Regions(t.Context(), io.Discard, nil, inputs, target))
}

func TestNetworkShowsSignSizeAndValue(t *testing.T) {
	inputs := table(t, data.Numbers("a", []int{0, 0, 1, 1}), data.Numbers("b", []int{0, 1, 0, 1}))
	target := data.Numbers("xor", []int{0, 1, 1, 0})
	network := func(hidden ...int) (*models.Model, func(io.Writer) error) {
		model := fit(t, models.BP{Hidden: hidden, Epochs: 1}, inputs, target)
		return model, func(w io.Writer) error { return report.Network(w, model) }
	}
	model, draw := network(3)
	svg := parse(t, draw)
	params, err := model.Params()
	require.NoError(t, err)
	for _, name := range params.Names() {
		for _, value := range params.Values(name) {
			require.Contains(t, svg.texts(), strings.Replace(fmt.Sprintf("%.2f", value), "-", "−", 1))
		}
	}
	lines := svg.all("path")
	require.Len(t, lines, 2*3+3)
	for _, one := range lines {
		weight := numbersIn(one.Title)[0]
		require.Equal(t, weight < 0, one.Dashes != "")
		for _, other := range lines {
			otherWeight := numbersIn(other.Title)[0]
			require.Equal(t, weight*otherWeight > 0, one.Stroke == other.Stroke)
			require.GreaterOrEqual(t, (math.Abs(weight)-math.Abs(otherWeight))*(one.Width-other.Width), 0.0)
		}
	}

	_, draw = network(500)
	svg = parse(t, draw)
	require.Subset(t, svg.texts(), []string{"500 hidden", "489 more"})
	require.Len(t, svg.all("path"), 2*11+11)

	_, draw = network(slices.Repeat([]int{2}, 12)...)
	require.ErrorContains(t, draw(io.Discard), "13 layers, more than the 12")
	require.Error(t, report.Network(io.Discard, nil))
}

func runOf(losses ...float64) (run report.Run) {
	for _, loss := range losses {
		run.History.Epochs = append(run.History.Epochs, train.Epoch{Loss: loss})
	}
	return run
}

func loss(t *testing.T, scale report.Scale, runs ...report.Run) element {
	return parse(t, func(w io.Writer) error { return report.Loss(w, scale, runs...) })
}

func TestALongHistoryIsThinnedButKeepsItsSpike(t *testing.T) {
	run := runOf(slices.Repeat([]float64{1}, 200_000)...)
	run.History.Epochs[123_457].Loss = 8
	svg := loss(t, report.Auto, run)
	points := numbersIn(svg.all("polyline")[0].Points)
	require.Less(t, len(points), 2200)
	require.Contains(t, points, svg.all("text")[slices.Index(svg.texts(), "8")].Y)
}

func TestLossScalesAndCurves(t *testing.T) {
	validated := runOf(2, 1)
	validated.History.Epochs[0].ValidationLoss, validated.History.Epochs[1].ValidationLoss = 3, 2
	require.Len(t, loss(t, report.Auto, validated, runOf(1)).all("polyline"), 3)
	require.Subset(t, loss(t, report.Auto, runOf(2, 1e-4)).texts(), []string{"loss (log scale)", "0.001"})
	for _, run := range []report.Run{runOf(2, 1), runOf(2, 1e-4, 0), runOf(0), runOf(-1, 100)} {
		require.Contains(t, loss(t, report.Auto, run).texts(), "loss")
	}
	for _, run := range []report.Run{runOf(1), runOf(1.1, 1), runOf(1e200, 5e-324)} {
		require.Contains(t, loss(t, report.Log, run).texts(), "loss (log scale)")
	}

	assert.ErrorContains(t, report.Loss(io.Discard, report.Log, runOf(1, 0)), "cannot show a loss of 0")
	assert.ErrorContains(t, report.Loss(io.Discard, "square", runOf(1)), `unknown scale "square"`)
	assert.ErrorContains(t, report.Loss(io.Discard, "", runOf(1, math.NaN())), "epoch 2 is NaN")
	assert.ErrorContains(t, report.Loss(io.Discard, "", runOf()), "no epochs")
	assert.ErrorContains(t, report.Loss(io.Discard, ""), "0 runs")
}
