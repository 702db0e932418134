package graph

import "github.com/xigua-nn/xigua/internal/compile"

// Tier names the instruction set that compiled graphs use on this CPU, such as "avx2" or "portable".
func Tier() string { return compile.Tier() }
