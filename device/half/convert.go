package half

import (
	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
)

//go:generate go run -C ../../internal/gen ./half -pkg half -out ../../device/half/f16c_amd64.s -stubs ../../device/half/f16c_amd64.go

const (
	vectorStep = 16       // elements in a turn of the assembly's loop
	maxCall    = 16 << 10 // elements in a call, which cannot be preempted
)

// routineSet is the assembly for one instruction set.
type routineSet struct {
	narrow func(dst []uint16, src []float32)
	widen  func(dst []float32, src []uint16)
}

// assembly returns the routines of the active instruction set, which are nil if it has none.
func assembly() routineSet {
	if routines := routineSets.Active(); routines != nil {
		return *routines
	}
	return routineSet{}
}

// FromFloat32 rounds each element of src into dst, which is as long. It runs on
// the calling goroutine, with F16C instructions where there are any.
func FromFloat32(dst []Float16, src []float32) error {
	if err := check.SameLen("half.FromFloat32", "dst", dst, "src", src); err != nil {
		return err
	}
	for i := vectorize(assembly().narrow, raw.Slice[uint16](dst), src); i < len(src); i++ {
		dst[i] = From(src[i])
	}
	return nil
}

// ToFloat32 is the exact inverse of [FromFloat32].
func ToFloat32(dst []float32, src []Float16) error {
	if err := check.SameLen("half.ToFloat32", "dst", dst, "src", src); err != nil {
		return err
	}
	for i := vectorize(assembly().widen, dst, raw.Slice[uint16](src)); i < len(src); i++ {
		dst[i] = src[i].Float32()
	}
	return nil
}

// vectorize converts as much as routine can, if there is one, and returns how much that is.
func vectorize[To, From any](routine func([]To, []From), dst []To, src []From) (done int) {
	if routine == nil {
		return 0
	}
	done = len(src) - len(src)%vectorStep
	for lo := 0; lo < done; lo += maxCall {
		hi := min(lo+maxCall, done)
		routine(dst[lo:hi], src[lo:hi])
	}
	return done
}
