//go:build !noasm

package kernel

import "golang.org/x/sys/cpu"

func assemblyTiers() []Tier {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return nil
	}
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		return []Tier{avx512, avx2}
	}
	return []Tier{avx2}
}
