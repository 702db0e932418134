package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/data"
	"github.com/xigua-nn/xigua/models"
)

// goalFlags says what to learn from which columns.
type goalFlags struct {
	models.Goal
	targets, drop, use []string
	classWeights       []string
	thresholdFlags
}

func (f *goalFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.targets, "target", nil, "`COLUMN` to predict: a name, or a number from 1; or several numeric ones (default: the last)")
	flags.StringSliceVar(&f.drop, "drop", nil, "`COLUMNS` to leave out")
	flags.StringSliceVar(&f.use, "use", nil, "`COLUMNS` to use as they are, even if they look like IDs, codes, times or free text, or a target has odd values")
	flags.StringVar(&f.Time, "time", "", "hold out the latest rows by this `COLUMN` of dates or numbers")
	flags.StringVar(&f.Group, "group", "", "hold out together the rows that share a value in this `COLUMN`")
	flags.StringVar(&f.Weight, "weight", "", "`COLUMN` that says how much each row counts")
	flags.StringArrayVar(&f.classWeights, "class-weight", nil, "`balanced`, or weights such as yes=5,maybe=2")
	f.thresholdFlags.addTo(cmd)
}

// parse checks what needs no table.
func (f *goalFlags) parse() (err error) {
	f.Positive = f.positive
	if f.Threshold, err = f.threshold(); err != nil {
		return err
	}
	weights := lastOf(f.classWeights)
	if f.Balance = weights == "balanced"; f.Balance || weights == "" {
		return nil
	}
	f.ClassWeights = map[string]float64{}
	for part := range strings.SplitSeq(weights, ",") {
		var weight float64
		i := strings.LastIndex(part, "=")
		if i < 0 || !parsePositive(&weight, part[i+1:]) {
			return fmt.Errorf("--class-weight is %q, but it must be balanced, or weights above 0 such as yes=5,maybe=2", weights)
		}
		f.ClassWeights[part[:i]] = weight
	}
	return nil
}

// roles lists all that may name a column of which every rank needs every row.
func (f *goalFlags) roles() []string {
	roles := slices.DeleteFunc([]string{f.Time, f.Group, f.Weight}, func(name string) bool { return name == "" })
	if f.targets == nil {
		return append(roles, "")
	}
	return slices.Concat(roles, f.targets, strings.Split(strings.Join(f.targets, ","), ","))
}

// split separates the first target from the inputs, and completes the goal.
func (f *goalFlags) split(table *data.Table) (*data.Table, *data.Column, error) {
	var targets []string
	for _, text := range f.targets {
		if _, err := table.Column(text); err == nil { // a name may hold a comma
			targets = append(targets, text)
		} else {
			targets = append(targets, strings.Split(text, ",")...)
		}
	}
	if targets == nil {
		targets = []string{""}
	}
	f.AlsoPredict = targets[1:]
	// Numbers count the file's columns, so they are looked up before any column is taken away.
	given := []*string{&targets[0], &f.Time, &f.Group, &f.Weight}
	for _, list := range [][]string{f.AlsoPredict, f.use, f.drop} {
		for i := range list {
			given = append(given, &list[i])
		}
	}
	for _, name := range slices.DeleteFunc(given, func(name *string) bool { return *name == "" }) {
		column, err := table.Column(*name)
		if err != nil {
			return nil, nil, err
		}
		*name = column.Name()
	}
	_, target, err := table.SplitTarget(targets[0])
	if err != nil {
		return nil, nil, err
	}
	if slices.Contains(append([]string{f.Time, f.Group, f.Weight}, f.AlsoPredict...), target.Name()) {
		return nil, nil, fmt.Errorf("column %q is the target, and cannot have a second role", target.Name())
	}
	for _, name := range append([]string{target.Name(), f.Time, f.Group, f.Weight}, f.AlsoPredict...) {
		if name != "" && slices.Contains(f.drop, name) {
			return nil, nil, fmt.Errorf("column %q cannot be dropped, since it is a target (by default the last column) or another flag needs it", name)
		}
	}
	inputs, err := table.Drop(append(f.drop, target.Name())...)
	return inputs, target, err
}
