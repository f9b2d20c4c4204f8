//go:build !linux

package call

import "math"

// machineBytes is no limit, since the size of the machine's memory is not known on this system.
func machineBytes() int64 { return math.MaxInt64 }
