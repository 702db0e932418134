package main

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/xigua-nn/xigua/graph"
)

func TestVersionNamesTheTierAndThePlatform(t *testing.T) {
	assert.Contains(t, succeed(t, "version", "").stdout, "CPU tier: "+graph.Tier())
	assert.Equal(t, runtime.GOOS+"/"+runtime.GOARCH, decode[map[string]string](t, succeed(t, "version --json", ""))["platform"])
}
