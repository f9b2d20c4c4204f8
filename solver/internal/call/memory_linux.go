package call

import (
	"math"
	"sync"
	"syscall"
)

// machineBytes returns the size of the machine's memory and swap. Go cannot recover from asking for more.
var machineBytes = sync.OnceValue(func() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil || info.Totalram == 0 {
		return math.MaxInt64
	}
	return (int64(info.Totalram) + int64(info.Totalswap)) * int64(max(info.Unit, 1))
})
