//go:build !amd64 || purego

package half

var (
	narrow func([]uint16, []float32)
	widen  func([]float32, []uint16)
)
