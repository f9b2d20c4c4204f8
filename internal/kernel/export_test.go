package kernel

// UnderEachSet calls f under each instruction set that the processor has.
func UnderEachSet(f func()) {
	for _, routines := range runnable() {
		defer use(routines)()
		f()
	}
}
