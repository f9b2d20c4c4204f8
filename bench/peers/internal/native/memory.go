package native

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/godpp/godpp/internal/raw"
)

// An Arena holds one trial's arrays, outside the Go heap. Their elements must hold no pointers.
type Arena struct {
	files    []*os.File
	mappings [][]byte
}

// Shared returns n > 0 zeroed elements that harnesses see too, as their next array.
// Like make, it panics if there is no memory.
func Shared[T any](a *Arena, n int) []T {
	descriptor, err := unix.MemfdCreate("array", unix.MFD_CLOEXEC)
	must(err)
	file, size := os.NewFile(uintptr(descriptor), "array"), n*raw.SizeOf[T]()
	a.files = append(a.files, file)
	must(file.Truncate(int64(size)))
	return raw.Slice[T](a.mapped(descriptor, size, unix.MAP_SHARED|unix.MAP_POPULATE))
}

// Private is [Shared] for an array that no contestant sees, such as the right answer.
func Private[T any](a *Arena, n int) []T {
	bytes := a.mapped(-1, n*raw.SizeOf[T](), unix.MAP_PRIVATE|unix.MAP_ANON)
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only to set up sooner
	return raw.Slice[T](bytes)
}

func (a *Arena) mapped(descriptor, size, flags int) []byte {
	bytes, err := unix.Mmap(descriptor, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	must(err)
	a.mappings = append(a.mappings, bytes)
	return bytes
}

// Free ends the life of every array.
func (a *Arena) Free() {
	for _, bytes := range a.mappings {
		must(unix.Munmap(bytes))
	}
	for _, file := range a.files {
		must(file.Close())
	}
	*a = Arena{}
}

func must(err error) {
	if err != nil {
		panic("the memory of a trial: " + err.Error())
	}
}
