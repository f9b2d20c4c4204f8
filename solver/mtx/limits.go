package mtx

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/internal/base/raw"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/sparse"
)

// DefaultMaxDim is the most rows or columns that a file may declare, unless
// [ReadOptions] says otherwise. A matrix takes a word for each row even with no
// entries, so this keeps a tiny file's rows from costing more than 256 MiB.
const DefaultMaxDim = 1 << 25

// DefaultMaxEntries is the most entries that a file may declare, unless
// [ReadOptions] says otherwise. An array declares all its values.
const DefaultMaxEntries int64 = 1 << 34

// ReadOptions adjusts [ReadWith]. The zero value gives the defaults.
type ReadOptions struct {
	// MaxDim replaces [DefaultMaxDim] if it is not zero, up to [sparse.MaxDim].
	MaxDim int
	// MaxEntries replaces [DefaultMaxEntries] if it is not zero.
	MaxEntries int64
	// MaxBytes limits the memory that the matrix takes while it is read, reckoned
	// as a word for each row and 64 bytes for each entry held, or 96 if complex. Buffers take up to 64 MiB more.
	//
	// If it is zero, the entries may take 256 MiB, and 1 KiB more for each byte
	// read so far. Only a file that gzip has shrunk to under a bit an entry can pass that.
	MaxBytes int64

	_ struct{}
}

// ErrTooLarge is the cause of a [*ParseError] for a file that is past one of the limits in [ReadOptions].
var ErrTooLarge = errors.New("matrix is too large")

const (
	baseBytes        = 256 << 20
	bytesPerFileByte = 1 << 10
)

// entryBytes is the memory for a parsed entry, its key and value, the sort's copy of those, and the result.
func entryBytes[T sparse.Number]() int64 {
	if scalar.IsComplex[T]() {
		return 96
	}
	return 64
}

func (o ReadOptions) check(fn string) error {
	if o.MaxDim < 0 || o.MaxEntries < 0 || o.MaxBytes < 0 {
		return check.Invalid(fn, "MaxDim is %d, MaxEntries is %d and MaxBytes is %d, but none may be negative", o.MaxDim, o.MaxEntries, o.MaxBytes)
	}
	return nil
}

func (o ReadOptions) maxDim() int { return min(cmp.Or(o.MaxDim, DefaultMaxDim), sparse.MaxDim) }

// checkEntries refuses a header that declares too many entries.
func (o ReadOptions) checkEntries(h *header) error {
	if limit := cmp.Or(o.MaxEntries, DefaultMaxEntries); h.entries > limit {
		return faultAt(h.lines, "%w: it declares %d entries, and the limit, ReadOptions.MaxEntries, is %d", ErrTooLarge, h.entries, limit)
	}
	return nil
}

// checkMemory refuses a matrix that holds too many entries after fileBytes have been read.
func (o ReadOptions) checkMemory(rows int, held, bytesEach, fileBytes int64) error {
	rowBytes := int64(rows) * int64(raw.SizeOf[int]())
	need, limit := rowBytes+held*bytesEach, cmp.Or(o.MaxBytes, rowBytes+baseBytes+fileBytes*bytesPerFileByte)
	if need > limit {
		return fmt.Errorf("%w: its %d rows and first %d entries, from %d bytes of file, need %d bytes of memory, and the limit, ReadOptions.MaxBytes, is %d",
			ErrTooLarge, rows, held, fileBytes, need, limit)
	}
	return nil
}
