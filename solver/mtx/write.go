package mtx

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/godpp/godpp/internal/base/check"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/call"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/internal/sparse/csr"
	"github.com/godpp/godpp/solver/sparse"
)

// WriteOptions adjusts [WriteWith]. The zero value gives a general coordinate file.
type WriteOptions struct {
	// Array writes every value, zeros too, column by column.
	Array bool
	// Symmetry other than General writes the lower triangle alone. A matrix
	// that does not have that symmetry exactly is refused. For a real one, Hermitian is Symmetric.
	Symmetry Symmetry
	// Gzip compresses the file.
	Gzip bool
	// Comment goes below the banner. Any control character but a tab ends a line
	// of it, and a line is wrapped to fit the format's limit of 1024 characters.
	Comment string

	_ struct{}
}

// Write is [WriteWith] under the default options.
func Write[T sparse.Number](w io.Writer, a *sparse.CSR[T]) error {
	return WriteWith(policy.Seq, w, a, WriteOptions{})
}

// WriteFile is [Write] to the named file, compressed if the name ends in ".gz".
// It replaces a file that is there.
func WriteFile[T sparse.Number](name string, a *sparse.CSR[T]) error {
	if err := check.NotNil("mtx.WriteFile", "a", a == nil); err != nil {
		return err
	}
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	err = WriteWith(policy.Seq, f, a, WriteOptions{Gzip: strings.HasSuffix(strings.ToLower(name), ".gz")})
	return errors.Join(err, f.Close())
}

// WriteWith writes a, each value in the fewest digits that read back to the same T.
// It writes nothing if a or the options are refused, and does not close w.
func WriteWith[T sparse.Number](p policy.Policy, w io.Writer, a *sparse.CSR[T], o WriteOptions) error {
	const fn = "mtx.WriteWith"
	if _, err := call.Begin(p, fn, check.NotNil(fn, "w", w == nil), csr.Readable(fn, "a", csr.Open((*csr.Sealed[T])(a)))); err != nil {
		return err
	}
	if o.Symmetry == Hermitian && !scalar.IsComplex[T]() {
		o.Symmetry = Symmetric // the format has no real hermitian
	}
	entries, err := countWritten(fn, p, a, o.Symmetry)
	if err != nil {
		return err
	}
	if !o.Gzip {
		return write(p, w, a, entries, o)
	}
	zipped := gzip.NewWriter(w)
	if err := write(p, zipped, a, entries, o); err != nil {
		return err
	}
	return zipped.Close()
}

// countWritten checks the symmetry, and returns the number of entries that a coordinate file lists.
func countWritten[T sparse.Number](fn string, p policy.Policy, a *sparse.CSR[T], symmetry Symmetry) (int, error) {
	rows, cols := a.Dims()
	switch {
	case symmetry == General:
		return a.NNZ(), nil
	case symmetry < General || symmetry > Hermitian:
		return 0, check.Invalid(fn, "Symmetry is %d, which has no meaning", int(symmetry))
	case rows != cols:
		return 0, check.Invalid(fn, "a is %dx%d, so it is not %v", rows, cols, symmetry)
	}
	count, steps := 0, 0
	for i := range rows {
		for j, v := range a.Row(i) {
			if steps++; steps%tileEntries == 0 {
				if err := p.Context().Err(); err != nil {
					return 0, err
				}
			}
			want := mirror(symmetry, a.At(j, i))
			same := cmp.Compare(scalar.Real(v), scalar.Real(want)) == 0 && cmp.Compare(scalar.Imag(v), scalar.Imag(want)) == 0 // as NaNs are
			if !same || i == j && (symmetry == SkewSymmetric && v != 0 || symmetry == Hermitian && scalar.Imag(v) != 0) {
				return 0, check.Invalid(fn, "a is not %v: entry (%d, %d) is %v and entry (%d, %d) is %v", symmetry, i, j, v, j, i, a.At(j, i))
			}
			if i >= symmetry.firstRow(j) {
				count++
			}
		}
	}
	return count, nil
}

func write[T sparse.Number](p policy.Policy, w io.Writer, a *sparse.CSR[T], entries int, o WriteOptions) error {
	rows, cols := a.Dims()
	format, size := "coordinate", fmt.Sprintln(rows, cols, entries)
	if o.Array {
		format, size = "array", fmt.Sprintln(rows, cols)
	}
	field := "real"
	if scalar.IsComplex[T]() {
		field = "complex"
	}
	out := bufio.NewWriterSize(w, pieceBytes)
	_, _ = out.WriteString("%%MatrixMarket matrix " + format + " " + field + " " + o.Symmetry.String() + "\n") // out keeps its first error
	for line := range commentLines(o.Comment) {
		if _, err := out.Write(append(append(append(out.AvailableBuffer(), "% "...), line...), '\n')); err != nil {
			return err
		}
		if err := p.Context().Err(); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(size)
	put := func(line []byte, v T) error {
		line = strconv.AppendFloat(line, scalar.Real(v), 'g', -1, partBits[T]())
		if scalar.IsComplex[T]() {
			line = strconv.AppendFloat(append(line, ' '), scalar.Imag(v), 'g', -1, partBits[T]())
		}
		_, err := out.Write(append(line, '\n'))
		return check.First(err, p.Context().Err())
	}
	if o.Array {
		for j := range cols {
			for i := o.Symmetry.firstRow(j); i < rows; i++ {
				if err := put(out.AvailableBuffer(), a.At(i, j)); err != nil {
					return err
				}
			}
		}
		return out.Flush()
	}
	for i := range rows {
		for j, v := range a.Row(i) {
			if i < o.Symmetry.firstRow(j) {
				break
			}
			line := append(strconv.AppendInt(out.AvailableBuffer(), int64(i+1), 10), ' ')
			if err := put(append(strconv.AppendInt(line, int64(j+1), 10), ' '), v); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// commentLines splits a comment wherever some reader would end a line, so that none of it can be taken for data.
func commentLines(comment string) iter.Seq[string] {
	const width = 1024 - len("% \n")
	endsLine := func(r rune) bool { return r != '\t' && unicode.IsControl(r) || r == '\u2028' || r == '\u2029' }
	return func(yield func(string) bool) {
		for rest := comment; rest != ""; {
			end := len(rest)
			if end > width {
				for end = width; end > width-utf8.UTFMax && !utf8.RuneStart(rest[end]); {
					end--
				}
			}
			next := end
			if at := strings.IndexFunc(rest[:end], endsLine); at >= 0 {
				_, size := utf8.DecodeRuneInString(rest[at:])
				end, next = at, at+size
			} else if space := strings.LastIndexByte(rest[:end], ' '); end < len(rest) && space > 0 {
				end, next = space+1, space+1
			}
			if end > 0 && !yield(rest[:end]) {
				return
			}
			rest = rest[next:]
		}
	}
}
