package testkit

import "runtime"

// AllocatedBy returns the bytes that the process allocates while f runs.
func AllocatedBy(f func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}
