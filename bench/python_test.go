package bench

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInstallAsksForMicromamba(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	require.ErrorContains(t, install(t.Context(), t.TempDir()), "micromamba")
}
