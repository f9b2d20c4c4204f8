//go:build !amd64 || purego

package butterfly

import "github.com/godpp/godpp/internal/base/isa"

var routineSets isa.Table[Set]
