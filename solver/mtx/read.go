// Package mtx reads and writes the Matrix Market format: coordinate and array
// files; real, complex, integer and pattern values; general, symmetric, skew-symmetric
// and Hermitian storage; plain, compressed with gzip, or in the tar archives
// of the SuiteSparse collection.
//
// The reader takes files as people save them: in UTF-8, or UTF-16 with a byte order mark,
// with any line ending, spacing or letter case, with blank lines and comments
// anywhere, and with Fortran's D exponents. It refuses what it cannot be sure
// of, with a [*ParseError] that names the line and the cause.
package mtx

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/sparse"
)

// readName names the reader's jobs in a profile.
const readName = "mtx.Read"

// A ParseError is a fault in a file. Its cause wraps [io.ErrUnexpectedEOF] if
// the file is cut short, and [errors.ErrUnsupported] if it holds complex values
// for a real matrix, or is in another format.
type ParseError struct {
	Line int // from 1
	Err  error

	_ struct{}
}

// Error names the line and the cause.
func (e *ParseError) Error() string { return fmt.Sprintf("mtx: line %d: %v", e.Line, e.Err) }

// Unwrap returns the cause.
func (e *ParseError) Unwrap() error { return e.Err }

func faultAt(line int, format string, args ...any) error {
	return &ParseError{Line: line, Err: fmt.Errorf(format, args...)}
}

// Read is [ReadWith] for float64, under [policy.Par] and the default options. It reads r to its end.
func Read(r io.Reader) (*sparse.CSR[float64], error) {
	return ReadWith[float64](policy.Par, r, ReadOptions{})
}

// ReadFile is [Read] on the named file.
func ReadFile(name string) (*sparse.CSR[float64], error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // nothing was written
	a, err := Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return a, nil
}

// ReadWith reads a matrix, and parses it in parallel. A symmetric file is
// expanded to both triangles, entries at one position add up, and a pattern's
// entries are ones. Zeros are stored if a coordinate file lists them, and dropped
// from an array. A vector is a matrix of one column. Infinities and NaNs are
// kept, but a finite value too large for T is a fault.
//
// A complex T takes any file, and a real T refuses a complex one.
//
// Repeated entries are summed in the file's order, in twice float64's precision.
// Memory grows with the positions that are there, not with their repeats or the
// number declared, and [ReadOptions] limits it.
func ReadWith[T sparse.Number](p policy.Policy, r io.Reader, o ReadOptions) (*sparse.CSR[T], error) {
	const fn = "mtx.ReadWith"
	if _, err := call.Begin(p, fn, check.NotNil(fn, "r", r == nil), o.check(fn)); err != nil {
		return nil, err
	}
	a, err := read[T](p, &countingReader{ctx: p.Context(), r: r}, o)
	if err == nil {
		return (*sparse.CSR[T])(csr.Seal(a)), nil
	}
	if cancelled := p.Context().Err(); cancelled != nil && errors.Is(err, cancelled) {
		return nil, cancelled // which is no fault of the file's
	}
	return nil, err
}

func read[T sparse.Number](p policy.Policy, file *countingReader, o ReadOptions) (a csr.Matrix[T], err error) {
	in, err := openText(file)
	if err != nil {
		return a, &ParseError{Line: 1, Err: err}
	}
	buffer := policy.Borrow[byte](p, blockBytes)
	defer buffer.Return()
	src := &source{r: in, buffer: buffer.Data}
	h, text, err := readHeader(p, src, o.maxDim(), scalar.IsComplex[T]())
	if err != nil {
		return a, err
	}
	b := body[T]{header: h, line: h.lines, store: store[T]{rows: h.rows, cols: h.cols, symmetry: h.symmetry}}
	defer b.store.release()
	for {
		if err := b.parse(p, text); err != nil {
			return a, placeOverflow(err, b.line)
		}
		if text, err = src.next(); errors.Is(err, io.EOF) && b.count < h.entries {
			return a, faultAt(b.line, "the file ends after %d of the %d entries that its size line declares: %w", b.count, h.entries, io.ErrUnexpectedEOF)
		}
		// The limits wait for the first block, so that a short file with a wrong size line is reported as that.
		if err := o.checkEntries(&h); err != nil {
			return a, err
		}
		if err := o.checkMemory(h.rows, b.store.held(), entryBytes[T](), file.bytes); err != nil {
			return a, &ParseError{Line: b.line, Err: err}
		}
		if errors.Is(err, io.EOF) {
			a, err = b.store.matrix(p)
			return a, placeOverflow(err, b.line)
		} else if err != nil {
			return a, &ParseError{Line: b.line + 1, Err: err}
		}
	}
}

// placeOverflow makes an overflow a fault at the last line that was read, and returns other errors as they are.
func placeOverflow(err error, line int) error {
	if _, ok := errors.AsType[*overflowError](err); ok {
		return &ParseError{Line: line, Err: err}
	}
	return err
}
