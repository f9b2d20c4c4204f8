//go:build amd64 && !purego

package micro

import "github.com/klauspost/cpuid/v2"

var useAVX2 = cpuid.CPU.Supports(cpuid.AVX2, cpuid.FMA3)
