package files

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/transform"
	"pgregory.net/rapid"

	"github.com/xigua-nn/xigua/data"
)

func TestJSON(t *testing.T) {
	for content, want := range map[string]string{
		`{"a":1,"y":"p"}` + "\n\n" + `{"y":"q","a":2.50}`:          "a,y\n1,p\n2.50,q\n",
		"\ufeff[\n {\n  \"a\": 1\n },\n {\n  \"a\": null\n }\n]\n": "a\n1\n\n",
		`[{"a":1}] [{"a":2}]`:                                       "a\n1\n2\n",
		`{"id":9007199254740993,"ok":true,"t":"\u74dc\""}`:          "id,ok,t\n9007199254740993,True,瓜\"\n",
		`{"a":NaN,"b":"NaN I"} {"a":1,"b":"x"}`:                     "a,b\n,NaN I\n1,x\n",
		`{"u":null,"l":[1],"y":0} {"u":{"v":{"w":2}},"l":[],"y":1}`: "u.v.w,y\n,0\n2,1\n",
		`{"b":1,"y":0} {"a":5,"b":2,"y":1}`:                         "a,b,y\n,1,0\n5,2,1\n",
		`{"a":1,"y":0} {"a":2,"y":1} {"a":3,"y":0,"memo":"x"}`:      "a,memo,y\n1,,0\n2,,1\n3,x,0\n",
		`{"a":1} {"a":2,"y":1} {"a":3,"y":0}`:                       "a,y\n1,\n2,1\n3,0\n",
		"[a],[b]\n1,2\n":                                            "[a],[b]\n1,2\n",
	} {
		assert.Equal(t, want, spelled(content, Options{}), content)
		assert.Equal(t, want, spelled(zipped(content), Options{}), content)
		checkBlocksAgree(t, content, Options{}, 1)
	}
}

func TestJSONRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{`[{"a":1},{"a":2}`, "cut short"},
		{`[{"a":1},`, "cut short"},
		{`{"a":1} {"a":`, "cut short"},
		{`{"a":1} {"a":2,}`, "row 2: the JSON is not valid"},
		{`[{"a":1} {"a":2}]`, "row 2: the JSON is not valid"},
		{`{"a":1}]`, "not valid"},
		{"// rows\n" + `{"a":1}`, "not valid"},
		{`{"a":1,"a":2}`, `"a" appears twice`},
		{"{\"a\":\"caf\xe9\"}", "--encoding"},
		{`[[1,2],[3,4]]`, "must be an object"},
		{`[]`, "no object"},
		{`{"a":{"0":1,"1":2},"b":{"0":3,"1":4}}`, `orient="records"`},
		{`{"n":1,"data":[{"a":1}]}`, `orient="records"`},
		{strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40), "limit of 32 levels"},
		{`{"a":` + strings.Repeat("[", 1_000_000), "max depth"},
		{`{"a":"` + strings.Repeat("x", 2*maxRowBytes) + `"}`, "limit of 4 MiB"},
	} {
		assert.Contains(t, spelled(c[0], Options{}), c[1], "%.80s", c[0])
	}
}

func TestWrittenJSONReadsBack(t *testing.T) {
	type row struct {
		N    int64  `json:"n"`
		Text string `json:"text"`
	}
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		want := "n,text\n"
		for _, text := range rapid.SliceOfN(rapid.StringMatching(`t(NaN|Infinity|[瓜"\\{\[,\n]){0,6}t`), 1, 9).Draw(t, "texts") {
			n := rapid.Int64().Draw(t, "n")
			rows, want = append(rows, row{n, text}), want+fmt.Sprintf("%d,%s\n", n, text)
		}
		content, err := json.MarshalIndent(rows, "", " ")
		require.NoError(t, err)
		require.Equal(t, want, spelled(string(content), Options{EveryRow: true}))
	})
}

func TestPythonNumbersMayArriveInPieces(t *testing.T) {
	text, err := io.ReadAll(transform.NewReader(iotest.OneByteReader(strings.NewReader(`[NaN,"\"NaN",-Infinity]`)), new(pythonNumbers)))
	require.NoError(t, err)
	assert.Equal(t, `["" ,"\"NaN",-1e999   ]`, string(text))
}

const weather = `% Weather
@RELATION 'the weather'

@attribute 'wind speed' REAL % knots
@attribute zone{3, 1,NA}
@attribute memo string
@attribute day date "dd/MM/yyyy HH:mm"
@attribute play {'no, thanks', yes}

@data
1.5, 1, 'it\'s 5%', "01/02/2024 13:30", yes
% a comment
?,NA,'?',?,'no, thanks'
{2 dry, 3 '03/02/2024 00:00'}
{0 7,1 ?,3 ?,4 yes}, {2}
`

func TestARFF(t *testing.T) {
	options, notes := noting(Options{})
	table, err := read(weather, options)
	require.NoError(t, err)
	assert.Equal(t, "wind speed,zone,memo,day,play\n1.5,1,it's 5%,2024-02-01 13:30:00,yes\n,NA,?,,no, thanks\n0,3,dry,2024-02-03,no, thanks\n7,,,,yes\n", asCSV(table))
	assert.Equal(t, []string{"the rows' weights, as on line 15, are ignored"}, *notes)
	checkBlocksAgree(t, weather, Options{}, 5)

	const header = "@relation r\n@attribute a numeric\n@attribute c {1,2}\n@data\n"
	table, err = read(header+"5,1\n6,2\n", Options{})
	require.NoError(t, err)
	assert.Equal(t, data.Text, table.Columns()[1].Kind())
	for content, want := range map[string]string{
		header:                                 "no rows",
		header + "5,1\n6\n":                    "line 6: there are 2 attributes, but the row has 1",
		header + "5,3\n":                       `"3" is not among the values`,
		header + "{2 1}\n":                     "no index from 0 to 1",
		header + "{0 1\n":                      "sparse row",
		header + "5,'1\n":                      "quote is unclosed",
		"@relation r\n@attribute a real\n":     "no @data",
		"@relation r\n@attribute a relational": `the type "relational"`,
		strings.Replace(weather, "01/", "", 1): "no date of the form dd/MM/yyyy",
	} {
		assert.Contains(t, spelled(content, Options{}), want)
	}
}

const examples = "# made by hand\n+1 qid:3 1:0.5 7:2 # first\n\n-1 qid:3 2:-1e-3\n-1\n"

func TestLibsvm(t *testing.T) {
	for content, want := range map[string]string{
		examples:                     "f1,f2,f7,label\n0.5,0,2,+1\n0,-1e-3,0,-1\n0,0,0,-1\n",
		"2.5 0:1 2000000000:3\r\n":   "f0,f2000000000,label\n1,3,2.5\n",
		"1 1:25 2:30\n0 1:14 2:55\n": "f1,f2,label\n25,30,1\n14,55,0\n",
		"2:1 1:4\n1:5\n":             "f1,f2,label\n4,1,\n5,0,\n",
	} {
		assert.Equal(t, want, spelled(content, Options{}), content)
		assert.Equal(t, want, spelled(zipped(content), Options{}), content)
		checkBlocksAgree(t, content, Options{}, 1)
	}
	for content, want := range map[string]string{
		"1 1:2 1:3\n":              "line 1 has the index 1 twice",
		"1 1:2\n0 1:3\n1 1:4 2:\n": `line 3: "2:" is no pair`,
		"1,3 1:2\n":                "several labels",
	} {
		assert.Contains(t, spelled(content, Options{}), want)
	}
	assert.NotContains(t, spelled("7 13:41\n8 14:05\n", Options{}), "label", "these are times of day")
}

func TestALaterLibsvmFileGetsTheExpectedFeatures(t *testing.T) {
	options, notes := noting(Options{Expect: []string{"f1", "f2"}})
	assert.Equal(t, "f1,f2,f9,label\n3,0,4,1\n", spelled("1 1:3 9:4\n", options))
	assert.Equal(t, []string{"features that the model does not use are ignored: 1, such as index 9"}, *notes)
	assert.Equal(t, "f1,f2,label\n0,0,1\n", spelled("1\n", options), "a row of zeros")
}

func TestTablesWrittenByR(t *testing.T) {
	for content, want := range map[string]string{
		`"a" "y"` + "\n" + `"7" 1.5 "p q"` + "\n" + `"3" NA "5\" r"` + "\n": "a,y\n1.5,p q\n,5\" r\n",
		"\"k\" \"y\"\n\"1\" \"p\" \"q\"\n\"2\" \"r\" \"s\"\n":               "k,y\np,q\nr,s\n",
		"\"x\"\n\"1\" 5\n\"2\" 6\n":                                         "x\n5\n6\n",
		"\"a\",\"y\"\n\"Fiat 128\",1,2\n\"Volvo\",3,4\n":                    "a,y\n1,2\n3,4\n",
		"a\ty\n1\t5\tp\n2\t6\tq\n3\t7\tp\n":                                 "a,y\n5,p\n6,q\n7,p\n",
		"a y\nFiat 5 p\nVolvo 6 q\nMazda 7 p\n":                             "a,y\n5,p\n6,q\n7,p\n",
		"\"a\" \"y\"\n\"2024-01-05\" 1 2\n\"2024-01-06\" 3 4\n":             "x1,a,y\n2024-01-05,1,2\n2024-01-06,3,4\n",
		"\"\",\"a\",\"y\"\n\"1\",5,\"p\"\n\"2\",6,\"q\"\n":                  "x1,a,y\n1,5,p\n2,6,q\n",
		"\"a\" \"y\"\n1 \"p\"\n2 \"q\"\n":                                   "a,y\n1,p\n2,q\n",
	} {
		assert.Equal(t, want, spelled(content, Options{}), content)
	}
	assert.Equal(t, "x1,a\nFiat,5\n", spelled("\"a\"\n\"Fiat\" 5\n", Options{Keep: []string{"x1"}}))
	assert.Contains(t, spelled("a,b\n5,2,x\n9,4,y\n7,1,x\n", Options{}), "line 2 should have 2 cells", "the header may lack its last name")
}

func FuzzTextFormats(f *testing.F) {
	for _, seed := range []string{weather, examples, `[{"a":NaN,"b":{"c":[1]}},{"d":"x"}]`, "\"a\"\n\"1\" 5\n", "a,b\n10,20\n30,45\na,b\n40,65\nSource: us\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		require.NotContains(t, spelled(content, Options{}), "runtime error")
		checkBlocksAgree(t, content, Options{EveryRow: true}, 2)
	})
}
