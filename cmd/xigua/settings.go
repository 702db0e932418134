package main

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/optim"
)

// setting is a flag that shapes a model, and that cv can compare.
type setting struct {
	name  string
	only  []models.Kind // the models that it applies to; nil for all
	usage string
	want  string                            // what a value must be
	set   func(c *choice, text string) bool // reports whether text is such a value
}

var (
	onlyMLP       = []models.Kind{models.KindMLP}
	onlyBP        = []models.Kind{models.KindBP}
	onlyLeNet     = []models.Kind{models.KindLeNet}
	forecasters   = []models.Kind{models.KindElman, models.KindLSTM, models.KindGRU}
	withHidden    = append([]models.Kind{models.KindMLP, models.KindBP, models.KindRBF}, forecasters...)
	anyOptimizer  = append([]models.Kind{models.KindMLP, models.KindLeNet, models.KindRBF}, forecasters...)
	oneNetwork    = slices.Concat(anyOptimizer, onlyBP)
	notEnsemble   = slices.Concat(oneNetwork, []models.Kind{models.KindPerceptron})
	oneClassifier = []models.Kind{models.KindMLP, models.KindBP, models.KindPerceptron, models.KindLeNet, models.KindRBF}
)

const (
	wantPositive = "one number above 0"
	wantCount    = "one whole number above 0"
	wantShare    = "a share of at least 0 and below 1"
)

var modelSettings = []setting{
	{"model", nil, "kind of model: `ensemble|mlp|bp|perceptron|rbf|lenet|elman|lstm|gru` (default: ensemble, or mlp if a flag below asks for one)",
		"ensemble, mlp, bp, perceptron, rbf, lenet, elman, lstm or gru",
		func(c *choice, text string) bool {
			return parseOneOf(&c.model, text, "ensemble", "mlp", "bp", "perceptron", "rbf", "lenet", "elman", "lstm", "gru")
		}},
	{"hidden", withHidden, "`WIDTHS` of the hidden layers, such as 64,32, or none; for rbf, the number of centres", "widths such as 64,32, or none", setHidden},
	{"shape", onlyLeNet, "lenet: `HEIGHT,WIDTH` and any channels of images that have a column for each pixel", "a shape such as 8,8 or 32,32,3", setShape},
	{"window", forecasters, "elman, lstm, gru: predict from so many earlier `ROWS` (default up to 24)", wantCount,
		func(c *choice, text string) bool { return parseCount(&c.window, text) }},
	{"gaps", forecasters, "elman, lstm, gru: what to do if times are skipped: `refuse|ignore` (default refuse)", "refuse or ignore",
		func(c *choice, text string) bool { return parseOneOf(&c.gaps, text, "refuse", "ignore") }},
	{"activation", onlyMLP, "mlp: function of the hidden units: `relu|gelu|tanh|sigmoid` (default relu)", "relu, gelu, tanh or sigmoid",
		func(c *choice, text string) bool {
			return parseOneOf(&c.activation, text, "relu", "gelu", "tanh", "sigmoid")
		}},
	{"optimizer", anyOptimizer, "`sgd|momentum|adam|adamw|sparseadam` (default adamw; for rbf, adam)", "sgd, momentum, adam, adamw or sparseadam",
		func(c *choice, text string) bool {
			return parseOneOf(&c.optimizer, text, "sgd", "momentum", "adam", "adamw", "sparseadam")
		}},
	{"init", onlyBP, "bp: range `LOW,HIGH` of the starting weights, such as 0,1 (default -1,1)", "a range such as 0,1 or -1,1", setInit},
	{"lambda", onlyBP, "bp: `λ` in the error λE + (1 − λ)Σw², such as 0.9999 (default 1)", "one number above 0 and at most 1",
		func(c *choice, text string) bool { return parsePositive(&c.lambda, text) && c.lambda <= 1 }},
	{"lr", notEnsemble, "learning `RATE`", wantPositive,
		func(c *choice, text string) bool { return parsePositive(&c.rate, text) }},
	{"schedule", oneNetwork, "how the rate changes: `constant|cosine|adaptive`", "constant, cosine or adaptive",
		func(c *choice, text string) bool {
			return parseOneOf(&c.schedule, text, "constant", "cosine", "adaptive")
		}},
	{"batch", oneNetwork, "`ROWS` in one step, or all; for bp, 1 is standard BP and all is accumulated BP", wantCount + ", or all",
		func(c *choice, text string) bool { return parseCountOrAll(&c.batch, text, models.AllRows) }},
	{"epochs", nil, "stop after `N` passes over the rows", wantCount,
		func(c *choice, text string) bool { return parseCount(&c.epochs, text) }},
	{"validation", notEnsemble, "`SHARE` of the rows to hold out; 0 uses every row", wantShare,
		func(c *choice, text string) bool { return parseShare(&c.validation, text, models.NoValidation) }},
	{"patience", oneNetwork, "stop after `N` epochs without a lower held-out loss", wantCount,
		func(c *choice, text string) bool { return parseCount(&c.patience, text) }},
	{"max-error-rate", oneClassifier, "stop once at most this `SHARE` of the training rows is misclassified", wantShare,
		func(c *choice, text string) bool { return parseShare(&c.maxErrorRate, text, models.NoErrors) }},
	{"min-update", oneNetwork, "stop after an epoch in which every update is below `SIZE`", wantPositive,
		func(c *choice, text string) bool { return parsePositive(&c.minUpdate, text) }},
	{"search", notEnsemble, "`METHOD` against local minima: restarts[:STARTS], annealing[:STEPS], genetic[:GENERATIONS] or none",
		"none, or restarts, annealing or genetic with an optional count, such as restarts:10", setSearch},
}

// adviceOnList helps with a value such as 0.1,0.5, whose parts would each do.
func (s setting) adviceOnList(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, " ", ""), ",")
	if len(parts) < 2 || slices.ContainsFunc(parts, func(part string) bool { return !s.set(new(choice), part) }) {
		return ""
	}
	flag := " --" + s.name + " "
	return "; to compare values with cv, repeat the flag:" + flag + strings.Join(parts, flag)
}

func parseOneOf(value *string, text string, names ...string) bool {
	*value = text
	return slices.Contains(names, text)
}

func parseNumber(value *float64, text string) bool {
	var err error
	*value, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	return err == nil && math.Abs(*value) <= math.MaxFloat64
}

func parsePositive(value *float64, text string) bool { return parseNumber(value, text) && *value > 0 }

// parseShare puts zero in place of 0, which the models would take for the default.
func parseShare(value *float64, text string, zero float64) bool {
	ok := parseNumber(value, text) && *value >= 0 && *value < 1
	*value = cmp.Or(*value, zero)
	return ok
}

func parseCount(value *int, text string) bool {
	var err error
	*value, err = strconv.Atoi(text)
	return err == nil && *value > 0
}

func parseCountOrAll(value *int, text string, all int) bool {
	*value = all
	return text == "all" || parseCount(value, text)
}

func setHidden(c *choice, text string) bool {
	if c.hidden = []int{}; text == "none" || text == "0" || text == "" {
		return true
	}
	for part := range strings.SplitSeq(text, ",") {
		width, err := strconv.Atoi(strings.TrimSpace(part))
		if err != nil {
			return false
		}
		c.hidden = append(c.hidden, width)
	}
	return true
}

func setShape(c *choice, text string) bool {
	var sizes choice
	ok := setHidden(&sizes, text)
	c.shape = sizes.hidden
	return ok && (len(c.shape) == 2 || len(c.shape) == 3)
}

func setInit(c *choice, text string) bool {
	low, high, _ := strings.Cut(text, ",")
	return parseNumber(&c.init[0], low) && parseNumber(&c.init[1], high) && c.init[0] < c.init[1]
}

func setSearch(c *choice, text string) bool {
	method, amount, hasAmount := strings.Cut(text, ":")
	var n int
	if hasAmount && !parseCount(&n, amount) {
		return false
	}
	c.search = map[string]optim.Search{
		"restarts": optim.Restarts{Starts: n}, "annealing": optim.Annealing{Steps: n}, "genetic": optim.Genetic{Generations: n},
	}[method]
	return c.search != nil || text == "none"
}
