package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/xigua-nn/xigua/graph"
)

func versionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Show the version, and the CPU tier in use",
		Args:  takes(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			version, platform := version(), runtime.GOOS+"/"+runtime.GOARCH
			if asJSON {
				return printJSON(cmd, map[string]string{"version": version, "go": runtime.Version(), "platform": platform, "tier": graph.Tier()})
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "xigua %s (%s, %s)\nCPU tier: %s\n", version, runtime.Version(), platform, graph.Tier())
			return err
		},
	}
	addJSONFlag(cmd, &asJSON)
	return cmd
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version // the go command takes it from the git tag or commit
	}
	return "unknown"
}
