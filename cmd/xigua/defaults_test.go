package main

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/data/files"
	"github.com/xigua-nn/xigua/models"
)

// user trains with default settings on a table whose target is last, and then uses that model.
type user interface {
	train(t *testing.T, table string) (*models.Model, error)
	evaluate(t *testing.T, table string) models.Metrics
	// predict also returns what it was told of unfamiliar cells.
	predict(t *testing.T, table string) (predictions []string, warnings string)
}

// eachUser runs a test through the command and through the Go API, with the same random numbers.
func eachUser(t *testing.T, test func(t *testing.T, u user, random *rand.Rand)) {
	if testing.Short() {
		t.Skip("it trains the default ensemble")
	}
	for name, u := range map[string]user{"command": commandUser{}, "Go": new(goUser)} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, u, rand.New(rand.NewPCG(15, 1)))
		})
	}
}

type commandUser struct{}

func (commandUser) train(t *testing.T, table string) (*models.Model, error) {
	if r := xigua(t, "train - -o model", table); r.status != 0 {
		return nil, fmt.Errorf("%s", r.stderr)
	}
	return models.Load("model")
}

func (commandUser) evaluate(t *testing.T, table string) models.Metrics {
	return decode[models.Metrics](t, succeed(t, "eval model - --json", table))
}

func (commandUser) predict(t *testing.T, table string) ([]string, string) {
	r := succeed(t, "predict model -", table)
	return strings.Split(strings.TrimSpace(r.stdout), "\n")[1:], r.stderr
}

type goUser struct{ model *models.Model }

func tableOf(t *testing.T, text string) *data.Table {
	table, err := files.Read(t.Context(), strings.NewReader(text), files.Options{})
	require.NoError(t, err)
	return table
}

func (u *goUser) train(t *testing.T, table string) (_ *models.Model, err error) {
	u.model, err = models.Fit(t.Context(), tableOf(t, table))
	return u.model, err
}

func (u *goUser) evaluate(t *testing.T, table string) models.Metrics {
	inputs, target, err := tableOf(t, table).SplitTarget("")
	require.NoError(t, err)
	metrics, err := u.model.Evaluate(t.Context(), inputs, target)
	require.NoError(t, err)
	return metrics
}

func (u *goUser) predict(t *testing.T, text string) (predictions []string, warnings string) {
	table := tableOf(t, text)
	for i := range table.Len() {
		row := data.Row{}
		for _, column := range table.Columns() {
			row[column.Name()] = column.Text(i)
		}
		p, err := u.model.PredictRow(row)
		require.NoError(t, err)
		if p.Class == "" {
			p.Class = fmt.Sprint(p.Value)
		}
		predictions = append(predictions, p.Class)
		for _, name := range slices.Concat(p.Unknown, p.OutOfRange, p.Missing) {
			warnings += fmt.Sprintf("column %q\n", name)
		}
	}
	return predictions, warnings
}

func trainedBy(t *testing.T, u user, table string) *models.Model {
	m, err := u.train(t, table)
	require.NoError(t, err)
	return m
}

// csvOf writes a table. Numbers get three decimals.
func csvOf(header string, rows int, cells func(row int) []any) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for row := range rows {
		var texts []string
		for _, cell := range cells(row) {
			if number, ok := cell.(float64); ok {
				cell = strconv.FormatFloat(number, 'f', 3, 64)
			}
			texts = append(texts, `"`+fmt.Sprint(cell)+`"`)
		}
		text.WriteString(strings.Join(texts, ",") + "\n")
	}
	return text.String()
}

func numbersOf(t *testing.T, texts []string) []float64 {
	numbers := make([]float64, len(texts))
	for i, text := range texts {
		require.NoError(t, json.Unmarshal([]byte(text), &numbers[i]))
	}
	return numbers
}

func normals(random *rand.Rand, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

func TestNumberedShopsUnderAnyHeader(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		levels := normals(random, 60)
		shops := func(rows int) string {
			return csvOf("", rows, func(int) []any {
				shop, b := random.IntN(len(levels)), random.NormFloat64()
				return []any{shop + 1, b, 50 + 30*levels[shop] + 5*b + random.NormFloat64()}
			})
		}
		rows, later := shops(600), shops(200)
		var scores []float64
		for _, header := range []string{"门店,b,sales", "store_id,b,sales"} {
			trainedBy(t, u, header+rows)
			scores = append(scores, u.evaluate(t, header+later).R2)
		}
		assert.Greater(t, scores[0], 0.98)
		assert.Equal(t, scores[0], scores[1])
	})
}

func TestAFeatureThatSortsTheTableIsUsedAndACounterIsNot(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		houses := func(rows int) string {
			areas := slices.Sorted(slices.Values(random.Perm(4000)[:rows]))
			return csvOf("编号,area,rooms,price", rows, func(row int) []any {
				rooms := 1 + random.IntN(5)
				return []any{row + 1, 300 + areas[row], rooms, float64(190*areas[row]+3000*rooms) + 5000*random.NormFloat64()}
			})
		}
		assert.Equal(t, []string{"area", "rooms"}, trainedBy(t, u, houses(300)).Inputs.Names())
		assert.Greater(t, u.evaluate(t, houses(100)).R2, 0.99)
	})
}

func TestColumnsThatHoldNumbers(t *testing.T) {
	rates := map[string]float64{"$": 1, "€": 0.7, "¥": 150}
	for name, cell := range map[string]func(random *rand.Rand, y float64) string{
		"versions":  func(_ *rand.Rand, y float64) string { return []string{"1.1", "1.10", "1.2", "1.20"}[int(y/250)] },
		"kilograms": func(_ *rand.Rand, y float64) string { return fmt.Sprintf("%.1f kg", y/10) },
		"reais": func(_ *rand.Rand, y float64) string {
			return fmt.Sprintf("R$ %d,%03d.40", 1+int(y)/100, int(10*y)%1000)
		},
		"durations":     func(_ *rand.Rand, y float64) string { return fmt.Sprintf("%dh %dm", int(y)/60, int(y)%60) },
		"long fraction": func(_ *rand.Rand, y float64) string { return fmt.Sprintf("1000000.00000%04.0f", y) },
		"currencies": func(random *rand.Rand, y float64) string {
			symbol := []string{"$", "€", "¥"}[random.IntN(3)]
			return fmt.Sprintf("%s%.2f", symbol, y*rates[symbol])
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
				table := func(rows int) string {
					return csvOf("x,y", rows, func(int) []any {
						y := 999 * random.Float64()
						if name == "versions" {
							y -= math.Mod(y, 250)
						}
						return []any{cell(random, y), y + random.NormFloat64()}
					})
				}
				trainedBy(t, u, table(300))
				assert.Greater(t, u.evaluate(t, table(100)).R2, 0.99)
			})
		})
	}
}

func TestATargetWithAUnitIsAQuantityInIt(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		trainedBy(t, u, csvOf("area,price", 300, func(int) []any {
			area := 30 + random.IntN(370)
			return []any{area, fmt.Sprint(4*area+random.IntN(9)-4, "万")}
		}))
		predictions, _ := u.predict(t, "area\n100\n")
		assert.InDelta(t, 400, numbersOf(t, predictions)[0], 15)
		assert.InDelta(t, 0, u.evaluate(t, "area,price\n100,400万\n250,0.1亿\n").RMSE, 15)
	})
}

func TestColumnsThatHoldTimes(t *testing.T) {
	for name, cell := range map[string]func(seconds int) any{
		"clock": func(s int) any { return fmt.Sprintf("%02d:%02d", s/3600%24, s/60%60) },
		"AM and PM": func(s int) any {
			return fmt.Sprintf("%d:%02d %cM", (s/3600+11)%12+1, s/60%60, "AP"[s/43200%2])
		},
		"Unix seconds":      func(s int) any { return s },
		"Unix milliseconds": func(s int) any { return 1000*int64(s) + 123 },
	} {
		t.Run(name, func(t *testing.T) {
			eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
				table := func(rows int) string {
					return csvOf("x,y", rows, func(int) []any {
						seconds := 1_700_000_000 + random.IntN(17_000_000)
						return []any{cell(seconds), (seconds/3600+18)%24 < 12}
					})
				}
				trainedBy(t, u, table(400))
				assert.Greater(t, u.evaluate(t, table(200)).Accuracy, 0.93)
			})
		})
	}
}

func TestLaterRowsWrittenOtherwise(t *testing.T) {
	eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
		trainedBy(t, u, csvOf("cost,size,paid,when,y", 100, func(row int) []any {
			cost, hour := 100*random.Float64(), random.IntN(24)
			return []any{fmt.Sprintf("$%.1f", cost), row % 7, []string{"False", "True"}[row%2], fmt.Sprintf("2024-01-%02dT%02d:10:00Z", 1+row%20, hour), cost + float64(50*(row%2)+hour)}
		}))
		const header = "cost,size,paid,when\n"
		predictions, warnings := u.predict(t, header+"$50,3,True,2024-01-05T12:00:00Z\n50,3,1,2024-01-05T21:00:00+09:00\n$50,3,False,2024-01-05T12:00:00Z\n$50,3,0,2024-01-05T12:00:00Z\n")
		assert.Equal(t, predictions[0], predictions[1])
		assert.Equal(t, predictions[2], predictions[3])
		assert.NotEqual(t, predictions[0], predictions[2])
		assert.Empty(t, warnings)

		for row, column := range map[string]string{"¥50,3,True": "cost", "$50,300%,True": "size", "$50,,True": "size", "$50,3,": "paid"} {
			_, warnings = u.predict(t, header+row+",2024-01-05T12:00:00Z\n")
			assert.Contains(t, warnings, fmt.Sprintf("column %q", column), row)
		}
	})
}

func TestClassesThatLookAlikeOrMissing(t *testing.T) {
	for _, classes := range [][]string{{"APAC", "EU", "NA"}, {"CO", "Co", "NO", "No"}, {"9007199254740992", "9007199254740993", "9007199254741001"}, {"0", "1", "2"}} {
		t.Run(classes[0], func(t *testing.T) {
			eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
				table := csvOf("x,k", 120, func(row int) []any {
					return []any{float64(row%len(classes)) + random.NormFloat64()/10, classes[row%len(classes)]}
				})
				assert.Equal(t, classes, trainedBy(t, u, table).Target.Classes)
				metrics := u.evaluate(t, table)
				assert.Equal(t, 120, metrics.Rows)
				assert.Greater(t, metrics.Accuracy, 0.98)
			})
		})
	}
}

func TestAMergeOfSpellingsIsPrinted(t *testing.T) {
	t.Chdir(t.TempDir())
	table := csvOf("x,k", 60, func(row int) []any { return []any{row % 2, []string{"no", "yes", "no", "Yes", "NA", "yes"}[row%6]} })
	r := succeed(t, "train - --epochs 1", table)
	assert.Contains(t, r.stderr, `merged "Yes" into the class "yes"`)
	assert.Contains(t, r.stderr, `classes: "no" (20), "yes" (30)`)
}

func TestACodeForAMissingTargetIsRefused(t *testing.T) {
	table := func(code float64) string {
		return csvOf("x,y", 100, func(row int) []any {
			if row%7 == 0 {
				return []any{row * 3 % 50, code}
			}
			return []any{row * 3 % 50, 100 + float64(row*3%50)/4}
		})
	}
	eachUser(t, func(t *testing.T, u user, _ *rand.Rand) {
		_, err := u.train(t, table(-200))
		assert.Regexp(t, `is -200 in 15 rows.*(--missing|the Missing option)`, err)
		trainedBy(t, u, table(0))
	})
	t.Chdir(t.TempDir())
	assert.Contains(t, succeed(t, "train - --epochs 1 --missing -200", table(-200)).stderr, "no target: 15")
	succeed(t, "train - --epochs 1 --use y", table(-200))
}

func TestPredictedTotalsAreRight(t *testing.T) {
	for name, draw := range map[string]func(random *rand.Rand, x float64) float64{
		"counts": func(random *rand.Rand, x float64) (count float64) {
			for wait := random.ExpFloat64(); wait < 0.5+x; wait += random.ExpFloat64() {
				count++
			}
			return count
		},
		"rare large claims": func(random *rand.Rand, x float64) float64 {
			if random.Float64() > 0.02+0.03*x {
				return 0
			}
			return math.Round(math.Exp(7 + 1.5*random.NormFloat64()))
		},
	} {
		t.Run(name, func(t *testing.T) {
			eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
				total := 0.0
				table := csvOf("x,b,y", 2600, func(int) []any {
					x := random.Float64()
					y := draw(random, x)
					total += y
					return []any{x, random.IntN(60), y}
				})
				require.Equal(t, data.Regress, trainedBy(t, u, table).Target.Task)
				predictions, _ := u.predict(t, table)
				assert.InEpsilon(t, total, sum(numbersOf(t, predictions)), 0.08)
			})
		})
	}
}

func TestExtremesThatTheInputsForetellArePredicted(t *testing.T) {
	for _, extreme := range []float64{100_000, -100_000} {
		eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
			trainedBy(t, u, csvOf("x,flag,loss", 800, func(row int) []any {
				x, flag := random.NormFloat64(), max(0, 1-row%100)
				return []any{x, flag, 100 + 10*x + extreme*float64(flag)}
			}))
			predictions, _ := u.predict(t, "x,flag\n0,1\n")
			assert.InEpsilon(t, extreme, numbersOf(t, predictions)[0], 0.2)
		})
	}
}

func TestSmallAmountsOfSkewedMoneyAreRight(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		eachUser(t, func(t *testing.T, u user, random *rand.Rand) {
			trainedBy(t, u, csvOf("last year,this year", 1000, func(int) []any {
				last := sign * math.Exp(9+1.5*random.NormFloat64())
				return []any{last, 1.1 * last * math.Exp(0.04*random.NormFloat64())}
			}))
			for _, last := range []float64{600, 1000, 100_000} {
				predictions, _ := u.predict(t, fmt.Sprintln("last year\n", sign*last))
				assert.InEpsilon(t, 1.1*sign*last, numbersOf(t, predictions)[0], 0.08)
			}
		})
	}
}

func TestLargePredictionsAndUndefinedPrecisionsArePrintedPlainly(t *testing.T) {
	t.Chdir(t.TempDir())
	prices := csvOf("x,y", 30, func(row int) []any { return []any{row % 10, 1e6 * float64(2+row%10)} })
	assert.NotContains(t, succeed(t, "train - -o prices --model mlp --task regress", prices).stdout, "e+0")
	assert.Regexp(t, `^prediction\n\d{7}(\.\d)?\n$`, succeed(t, "predict prices -", "x\n4\n").stdout)
	assert.Regexp(t, `"prediction":\d{7}(\.\d)?}`, succeed(t, "predict prices - --json", "x\n4\n").stdout)

	succeed(t, "train - -o signs --model mlp", "x,y\n-2,a\n-1,a\n1,b\n2,b\n")
	assert.Regexp(t, `#2 +1 +- +0.00%`, succeed(t, "eval signs -", "x,y\n-2,a\n-1,b\n").stdout)
	assert.Regexp(t, `"precision": *null`, succeed(t, "eval signs - --json", "x,y\n-2,a\n-1,b\n").stdout)
}
