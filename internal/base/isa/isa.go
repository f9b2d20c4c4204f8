// Package isa says which instruction sets the assembly may use.
//
// GODEBUG=cpu.avx512f=off or cpu.avx2=off turns a set off, as it does for Go's
// own assembly. Package cpu reads those settings.
package isa

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

var (
	// AVX2 includes the scalar extensions that came with it.
	AVX2 = cpu.X86.HasAVX2 && cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.POPCNT, cpuid.BMI1, cpuid.BMI2)
	// AVX512 is the set of x86-64-v4.
	AVX512 = AVX2 && cpu.X86.HasAVX512F &&
		cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512DQ, cpuid.AVX512VL)
)
