// Package hostmem refuses a result that the machine cannot hold. Go cannot recover from an allocation that fails.
package hostmem

import "github.com/godpp/godpp/internal/base/check"

// small is a size that is not worth asking the system about.
const small = 64 << 20

// Check refuses n new elements of the given size that are more than all the memory that the process may have.
func Check(fn, name string, n, size int) error {
	if err := check.AllocatableBytes(fn, name, n, size); err != nil || n*size <= small {
		return err
	}
	if limit, known := total(); known && uint64(n*size) > limit {
		return check.Invalid(fn, "%s is %d elements of %d bytes, past the %d bytes of memory that this process can have", name, n, size, limit)
	}
	return nil
}
