//go:build amd64 && !purego

package micro

import "github.com/godpp/godpp/internal/isa"

var useAVX2 = isa.AVX2
