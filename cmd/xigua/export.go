package main

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/models"
	"github.com/xigua-nn/xigua/onnx"
)

func exportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "export MODEL -o FILE.onnx",
		Short: "Write a saved model as an ONNX file, with its encoders inside",
		Args:  takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output == "" {
				return errors.New("name the file to write, as in -o model.onnx")
			}
			model, err := models.Load(args[0])
			if err != nil {
				return err
			}
			if err := (outputFile{flag: "-o", path: output, endings: []string{".onnx"}, inputs: args}).check(cmd); err != nil {
				return err
			}
			if err := onnx.Export(output, model); err != nil {
				return err
			}
			notef(cmd, "wrote %s", output)
			return nil
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the ONNX `FILE` to write")
	return cmd
}
