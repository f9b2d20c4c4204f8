//go:build !purego

package isa

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// Supported lists the sets of assembly that this processor runs, fastest first.
func Supported() []Set {
	// Package cpu obeys GODEBUG, and package cpuid knows more extensions.
	switch {
	case !cpu.X86.HasAVX2 || !cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3, cpuid.F16C, cpuid.POPCNT, cpuid.BMI1, cpuid.BMI2):
		return nil
	case !cpu.X86.HasAVX512F || !cpuid.CPU.Supports(cpuid.AVX512F, cpuid.AVX512BW, cpuid.AVX512DQ, cpuid.AVX512VL):
		return []Set{AVX2}
	default:
		return []Set{AVX512, AVX2}
	}
}
