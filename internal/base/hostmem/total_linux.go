package hostmem

import (
	"os"
	"strconv"
	"strings"
	"syscall"
)

// total returns the machine's memory and swap, or a container's limit if that is less.
func total() (bytes uint64, known bool) {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return 0, false
	}
	memory, swap := uint64(info.Totalram)*uint64(info.Unit), uint64(info.Totalswap)*uint64(info.Unit)
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file) // no file, like "max", is no limit
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			memory = min(memory, limit)
		}
	}
	return memory + swap, true
}
