package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/sparse"
)

// A Symmetry says which entries a file stores.
type Symmetry int

// The kinds of storage.
const (
	General       Symmetry = iota // every entry
	Symmetric                     // one triangle; the other is its mirror image
	SkewSymmetric                 // one triangle without the diagonal; the other is its negated mirror image
	Hermitian                     // one triangle; the other is its conjugate mirror image
)

// String returns the symmetry's name in a file's banner.
func (s Symmetry) String() string {
	switch s {
	case General:
		return "general"
	case Symmetric:
		return "symmetric"
	case SkewSymmetric:
		return "skew-symmetric"
	case Hermitian:
		return "hermitian"
	}
	return fmt.Sprintf("Symmetry(%d)", int(s))
}

// firstRow returns the row at which an array file starts column j.
func (s Symmetry) firstRow(j int) int {
	switch s {
	case Symmetric, Hermitian:
		return j
	case SkewSymmetric:
		return j + 1
	}
	return 0
}

// mirror returns the entry across the diagonal from v.
func mirror[T sparse.Number](s Symmetry, v T) T {
	switch s {
	case SkewSymmetric:
		return -v
	case Hermitian:
		return scalar.Conj(v)
	}
	return v
}

// A header is what a file says before its entries.
type header struct {
	vector, array, pattern, complex bool
	symmetry                        Symmetry
	rows, cols                      int
	entries                         int64 // as declared, and so not to be trusted
	lines                           int   // up to and with the size line
}

const bannerForm = `"%%MatrixMarket matrix coordinate real general"`

// readHeader reads through the size line, and returns the rest of that block.
func readHeader(p policy.Policy, src *source, maxDim int, allowComplex bool) (h header, text []byte, err error) {
	sawBanner := false
	for {
		if h.lines%tileEntries == 0 {
			if err := p.Context().Err(); err != nil {
				return h, nil, err
			}
		}
		if len(text) == 0 {
			if text, err = src.next(); errors.Is(err, io.EOF) {
				missing := "its banner, such as " + bannerForm
				if sawBanner {
					missing = "its size line"
				}
				return h, nil, faultAt(max(h.lines, 1), "the file ends before %s: %w", missing, io.ErrUnexpectedEOF)
			} else if err != nil {
				return h, nil, &ParseError{Line: h.lines + 1, Err: err}
			}
		}
		end := lineEnd(text, 0)
		line := string(bytes.TrimSpace(bytes.TrimPrefix(text[:end], []byte("\uFEFF"))))
		text = text[end:]
		h.lines++
		content, comment, _ := strings.Cut(line, "%")
		switch {
		case !sawBanner && (strings.Contains(content, "\x00") || strings.HasPrefix(comment, "\x00")):
			err = errBinary
		case content != "" && !sawBanner:
			err = fmt.Errorf("the file starts with %s, not with a banner such as %s", quote(line), bannerForm)
		case content != "":
			if err = h.parseSize(strings.Fields(content), maxDim); err == nil {
				return h, text, nil
			}
		case !sawBanner:
			words := strings.Fields(strings.ToLower(strings.TrimLeft(comment, "%")))
			if sawBanner = len(words) > 0 && words[0] == "matrixmarket"; sawBanner {
				err = h.parseBanner(words[1:], allowComplex)
			}
		}
		if err != nil {
			return h, nil, &ParseError{Line: h.lines, Err: err}
		}
	}
}

var errComplex = fmt.Errorf("complex values are not supported in a real matrix; use ReadWith[complex128]: %w", errors.ErrUnsupported)

func (h *header) parseBanner(words []string, allowComplex bool) error {
	if len(words) != 4 {
		return fmt.Errorf("the banner has %d words, but needs 5, as in %s", len(words)+1, bannerForm)
	}
	object, format, field, symmetry := words[0], words[1], words[2], words[3]
	h.vector, h.array, h.pattern, h.complex = object == "vector", format == "array", field == "pattern", field == "complex"
	switch {
	case !h.vector && object != "matrix":
		return fmt.Errorf("the object is %s, not matrix or vector", quote(object))
	case !h.array && format != "coordinate":
		return fmt.Errorf("the format is %s, not coordinate or array", quote(format))
	case h.complex && !allowComplex:
		return errComplex
	case !h.pattern && !slices.Contains([]string{"real", "float", "double", "complex", "integer", "unsigned-integer"}, field):
		return fmt.Errorf("the field is %s, not real, complex, integer or pattern", quote(field))
	case h.pattern && h.array:
		return errors.New("an array cannot be a pattern")
	}
	switch symmetry {
	case "general":
	case "symmetric", "hermitian":
		if h.symmetry = Symmetric; h.complex && symmetry == "hermitian" {
			h.symmetry = Hermitian
		}
	case "skew-symmetric":
		h.symmetry = SkewSymmetric
	default:
		return fmt.Errorf("the symmetry is %s, not general, symmetric, skew-symmetric or hermitian", quote(symmetry))
	}
	return nil
}

func (h *header) parseSize(words []string, maxDim int) error {
	names := []string{"rows"}
	if !h.vector {
		names = append(names, "columns")
	}
	if !h.array {
		names = append(names, "entries")
	}
	if len(words) != len(names) {
		return fmt.Errorf("the size line is %s, but must give %s", quote(strings.Join(words, " ")), strings.Join(names, ", "))
	}
	size := map[string]int64{"columns": 1}
	for k, name := range names {
		n, err := strconv.ParseInt(words[k], 10, 64)
		if n < 0 || errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("the number of %s is %s, not a whole number from 0 up", name, quote(words[k]))
		}
		if name != "entries" && n > int64(maxDim) {
			return fmt.Errorf("%w: it has %s %s, and the limit, ReadOptions.MaxDim, is %d", ErrTooLarge, quote(words[k]), name, maxDim)
		}
		size[name] = n
	}
	rows, cols := size["rows"], size["columns"]
	h.rows, h.cols, h.entries = int(rows), int(cols), size["entries"]
	switch {
	case h.symmetry != General && rows != cols:
		return fmt.Errorf("a %v matrix must be square, but this is %dx%d", h.symmetry, rows, cols)
	case h.array && h.symmetry == General:
		h.entries = rows * cols
	case h.array:
		h.entries = rows * (rows + 1 - 2*int64(h.symmetry.firstRow(0))) / 2
	}
	return nil
}

// quote returns the start of some text from a file, fit for a message.
func quote(text string) string {
	const most = 40
	if len(text) > most {
		return strconv.Quote(text[:most]) + "..."
	}
	return strconv.Quote(text)
}
