//go:build !noasm

package kernel

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNeonIsTheActiveTier(t *testing.T) { require.Equal(t, "neon", Active.Name) }
