//go:build !amd64 || purego

package masks

import "github.com/godpp/godpp/internal/base/isa"

var routineSets isa.Table[routineSet]

func widenVectors[U any]([]int32, []U, []byte, int32, int32) (done int, greatest uint32) { return 0, 0 }
