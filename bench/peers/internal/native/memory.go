package native

import (
	"errors"
	"fmt"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/godpp/godpp/internal/base/raw"
)

// An Arena is one file in memory, which holds the arrays of one trial after
// another. Reusing its pages saves minutes. Elements must hold no pointers.
type Arena struct {
	file   *os.File
	bytes  []byte
	used   int
	shared []string // each as OFFSET:BYTES
}

// arenaBytes is address space: a page takes memory only once it is touched.
const arenaBytes = min(16<<30, math.MaxInt/2)

// NewArena returns an empty arena.
func NewArena() (*Arena, error) {
	descriptor, err := unix.MemfdCreate("arena", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating the shared memory: %w", err)
	}
	a := &Arena{file: os.NewFile(uintptr(descriptor), "arena")}
	if err = a.file.Truncate(arenaBytes); err == nil {
		a.bytes, err = unix.Mmap(descriptor, 0, arenaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mapping the shared memory: %w", err), a.file.Close())
	}
	return a, nil
}

// Private returns n > 0 elements, with any contents, that start a page.
func Private[T any](a *Arena, n int) []T {
	size, page := n*raw.SizeOf[T](), os.Getpagesize()
	bytes := a.bytes[a.used:][:size:size]
	a.used += (size + page - 1) / page * page
	return raw.Slice[T](bytes)
}

// Shared is [Private] for an array that harnesses see too, as their next one.
func Shared[T any](a *Arena, n int) []T {
	a.shared = append(a.shared, fmt.Sprintf("%d:%d", a.used, n*raw.SizeOf[T]()))
	return Private[T](a, n)
}

// Reset ends the life of every array.
func (a *Arena) Reset() { a.used, a.shared = 0, nil }

// Close gives the memory back.
func (a *Arena) Close() error { return errors.Join(unix.Munmap(a.bytes), a.file.Close()) }
