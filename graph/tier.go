package graph

import "github.com/xigua-nn/xigua/internal/kernel"

// Tier names the instruction set that compiled graphs use on this CPU, such as "avx2" or "portable".
func Tier() string { return kernel.Active.Name }
