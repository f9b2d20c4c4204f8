package jobs

// Prepare calls fill, for a function that hands its caller something in scratch memory.
// If fill panics or ends the goroutine, the caller gets nothing to release, so Prepare calls release.
func Prepare(release func(), fill func() error) error {
	unwinding := true
	defer func() {
		if unwinding {
			release()
		}
	}()
	err := fill()
	unwinding = false
	return err
}
