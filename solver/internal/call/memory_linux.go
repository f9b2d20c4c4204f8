package call

import (
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// machineBytes returns the size of the machine's memory, or its container's, and of its swap. Go cannot recover from asking for more.
var machineBytes = sync.OnceValue(func() int64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil || info.Totalram == 0 {
		return math.MaxInt64
	}
	unit := int64(max(info.Unit, 1))
	memory := int64(info.Totalram) * unit
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(path) // a missing file, like "max", is no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && limit > 0 {
			memory = min(memory, limit)
		}
	}
	return memory + int64(info.Totalswap)*unit
})
