package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/book"
	"github.com/xigua-nn/xigua/graph"
	"github.com/xigua-nn/xigua/models"
)

type gradcheckFlags struct {
	design    book.Design
	tolerance float64
	dot       string
	asJSON    bool
}

func gradcheckCommand() *cobra.Command {
	var f gradcheckFlags
	cmd := &cobra.Command{
		Use:   "gradcheck [MODEL]",
		Short: "Compare a network's gradients by autodiff, by the book and by finite differences",
		Example: `  xigua gradcheck --sizes 64,32,16,10 --activation relu --loss softmax --float32
  xigua gradcheck iris.safetensors`,
		Args: takesBetween(0, 1),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.IntSliceVar(&f.design.Sizes, "sizes", []int{4, 5, 3}, "`NUMBERS` of the inputs and then of each layer's units")
	flags.StringVar((*string)(&f.design.Activation), "activation", "sigmoid", "function of the hidden units: `sigmoid|tanh|relu`")
	flags.StringVar((*string)(&f.design.Loss), "loss", "squared", "`squared|softmax|binary|perceptron`")
	flags.BoolVar(&f.design.Float32, "float32", false, "compute in float32, not float64")
	flags.IntVar(&f.design.Batch, "batch", 4, "`ROWS` in the random batch")
	flags.Uint64Var(&f.design.Seed, "seed", 0, "seed for the weights and the batch")
	flags.Float64Var(&f.tolerance, "tolerance", 0, "also fail at a disagreement above this `LIMIT`")
	flags.StringVar(&f.dot, "dot", "", "`FILE`.dot to draw the graph and its gradient nodes in, for Graphviz")
	addJSONFlag(cmd, &f.asJSON)
	return cmd
}

func (f *gradcheckFlags) run(cmd *cobra.Command, args []string) error {
	switch {
	case f.design.Batch < 1:
		return fmt.Errorf("--batch is %d, but it must be at least 1", f.design.Batch)
	case cmd.Flags().Changed("tolerance") && !(f.tolerance > 0):
		return fmt.Errorf("--tolerance is %v, but it must be a number above 0", f.tolerance)
	}
	subject, err := f.subject(cmd, args)
	if err != nil {
		return err
	}
	if cmd.Flags().Changed("dot") {
		picture := outputFile{flag: "--dot", path: f.dot, endings: []string{".dot", ".gv"}, inputs: args}
		if err := picture.save(cmd, func(w io.Writer) error { return drawGradient(w, subject) }); err != nil {
			return err
		}
	}
	return f.check(cmd, subject)
}

func (f *gradcheckFlags) subject(cmd *cobra.Command, args []string) (*book.Subject, error) {
	if len(args) == 0 {
		if f.design.Loss == book.PerceptronLoss && !cmd.Flags().Changed("sizes") {
			f.design.Sizes = []int{4, 3}
		}
		return f.design.Declare()
	}
	for _, flag := range []string{"sizes", "activation", "loss", "float32"} {
		if cmd.Flags().Changed(flag) {
			return nil, fmt.Errorf("--%s does not apply to a MODEL, which has its own network", flag)
		}
	}
	model, err := models.Load(args[0])
	if err != nil {
		return nil, err
	}
	return book.DeclareModel(model, f.design.Batch, f.design.Seed)
}

func drawGradient(w io.Writer, subject *book.Subject) error {
	if _, err := graph.Grad(subject.Cost, subject.Params...); err != nil {
		return err
	}
	return graph.WriteDOT(w, subject.Cost)
}

type gradcheckResults struct {
	OK bool `json:"ok"`
	*book.Gradients
}

func (f *gradcheckFlags) check(cmd *cobra.Command, subject *book.Subject) error {
	gradients, err := book.Gradcheck(cmd.Context(), subject)
	if err != nil {
		return err
	}
	if f.tolerance > 0 {
		gradients.Tighten(f.tolerance)
	}
	if err := printResults(cmd, gradcheckResults{gradients.OK(), gradients}, f.asJSON); err != nil || gradients.OK() {
		return err
	}
	return errors.New("the gradient check failed")
}
