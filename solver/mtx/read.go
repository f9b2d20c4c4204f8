// Package mtx reads and writes the Matrix Market format: coordinate and array
// files; real, integer and pattern values; general, symmetric and
// skew-symmetric storage; plain or compressed with gzip.
//
// The reader takes files as people save them: with a byte order mark, in UTF-16,
// with any line ending, spacing or letter case, with blank lines and comments
// anywhere, and with Fortran's D exponents. It refuses what it cannot be sure
// of, with a [*ParseError] that names the line and the cause.
package mtx

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/sparse"
)

// DefaultMaxDim is the most rows or columns that a file may declare, unless
// [ReadOptions] says otherwise. A matrix takes a word for each row even with no
// entries, so this keeps a tiny file from costing more than 256 MiB.
const DefaultMaxDim = 1 << 25

// ReadOptions adjusts [ReadWith]. The zero value gives the defaults.
type ReadOptions struct {
	// MaxDim replaces [DefaultMaxDim] if it is not zero, up to [sparse.MaxDim].
	MaxDim int

	_ struct{}
}

// ErrTooLarge is the cause of a [*ParseError] for dimensions past the limit.
var ErrTooLarge = errors.New("matrix is too large")

// A ParseError is a fault in a file. Its cause wraps [io.ErrUnexpectedEOF] if
// the file is cut short, and [errors.ErrUnsupported] if it holds complex values.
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
// Memory grows with the entries that are there, never with the number declared.
func ReadWith[T sparse.Float](p policy.Policy, r io.Reader, o ReadOptions) (*sparse.CSR[T], error) {
	const fn = "mtx.ReadWith"
	if _, err := call.Begin(p, fn, check.NotNil(fn, "r", r == nil), check.NotNegative(fn, "MaxDim", o.MaxDim)); err != nil {
		return nil, err
	}
	buffer := policy.Borrow[byte](p, blockBytes)
	defer buffer.Return()
	src, err := newSource(r, buffer.Data)
	if err != nil {
		return nil, &ParseError{Line: 1, Err: err}
	}
	h, text, err := readHeader(p, src, min(cmp.Or(o.MaxDim, DefaultMaxDim), sparse.MaxDim))
	if err != nil {
		return nil, err
	}
	b := body[T]{header: h, line: h.lines}
	defer b.release()
	for {
		if err := b.parse(p, text); err != nil {
			return nil, err
		}
		if text, err = src.next(); errors.Is(err, io.EOF) {
			return b.matrix(p)
		} else if err != nil {
			return nil, &ParseError{Line: b.line + 1, Err: err}
		}
	}
}
