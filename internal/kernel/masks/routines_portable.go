//go:build !amd64 || purego

package masks

import "github.com/godpp/godpp/internal/base/isa"

var routineSets isa.Table[routineSet]
