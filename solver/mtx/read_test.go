package mtx_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/mtx"
	"github.com/godpp/godpp/solver/sparse"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const (
	banner  = "%%MatrixMarket matrix "
	general = banner + "coordinate real general\n"
	clean   = general + "% a comment\n2 3 3\n1 1 1.5\n2 3 -2e-3\n1 2 0\n"
)

func read(text string) (*sparse.CSR[float64], error) { return mtx.Read(strings.NewReader(text)) }

func mustRead(t *testing.T, text string) *sparse.CSR[float64] {
	t.Helper()
	a, err := read(text)
	require.NoError(t, err)
	return a
}

// contents is a comparable form of a matrix, in which NaN equals NaN.
func contents[T sparse.Float](a *sparse.CSR[T]) string {
	return fmt.Sprint(a.Dims()) + fmt.Sprint(a.Arrays())
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text) // a Buffer takes anything
	_ = w.Close()
	return out.String()
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

var kinds = map[string]struct {
	text string
	cols int
	want []float64
}{
	"general":         {clean, 3, []float64{1.5, 0, 0, 0, 0, -0.002}},
	"duplicates":      {general + "1 1 2\n1 1 1\n1 1 2\n", 1, []float64{3}},
	"symmetric":       {banner + "coordinate integer symmetric\n2 2 2\n1 1 4\n2 1 -1\n", 2, []float64{4, -1, -1, 0}},
	"upper triangle":  {banner + "coordinate real symmetric\n2 2 2\n1 1 4\n1 2 -1\n", 2, []float64{4, -1, -1, 0}},
	"skew":            {banner + "coordinate real skew-symmetric\n2 2 1\n2 1 3\n", 2, []float64{0, -3, 3, 0}},
	"pattern":         {banner + "coordinate pattern symmetric\n2 2 1\n2 1\n", 2, []float64{0, 1, 1, 0}},
	"array":           {banner + "array real general\n2 2\n1\n0\n3\n4\n", 2, []float64{1, 3, 0, 4}},
	"symmetric array": {banner + "array real symmetric\n2 2\n1\n2\n3\n", 2, []float64{1, 2, 2, 3}},
	"skew array":      {banner + "array real skew-symmetric\n3 3\n1\n2\n3\n", 3, []float64{0, -1, -2, 1, 0, -3, 2, 3, 0}},
	"vector":          {"%%MatrixMarket vector coordinate real general\n3 1\n2 7\n", 1, []float64{0, 7, 0}},
	"array vector":    {"%%MatrixMarket vector array real general\n2\n5\n6\n", 1, []float64{5, 6}},
	"Fortran":         {general + "1 2 2\n1 1 +.15D+01\n1 2 1.2345678901234567890d-30\n", 2, []float64{1.5, 1.2345678901234567890e-30}},
	"float indices":   {general + "1 2 1\n1.0 2.000e+00 7.\n", 2, []float64{0, 7}},
}

func TestKinds(t *testing.T) {
	for name, c := range kinds {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, mat.NewDense(len(c.want)/c.cols, c.cols, c.want), mat.DenseCopyOf(mustRead(t, c.text).Mat()))
		})
	}
	require.Equal(t, 3, mustRead(t, clean).NNZ(), "a listed zero is stored")
	require.Equal(t, 3, mustRead(t, kinds["array"].text).NNZ(), "an array's zero is not")
	require.Equal(t, "0 0[0] [] []", contents(mustRead(t, general+"0 0 0")))
}

func TestAsPeopleSaveIt(t *testing.T) {
	replace := func(old, by string) string { return strings.ReplaceAll(clean, old, by) }
	for name, text := range map[string]string{
		"byte order mark": "\uFEFF" + clean,
		"CRLF":            replace("\n", "\r\n"),
		"CR":              replace("\n", "\r"),
		"tabs":            replace(" ", "\t"),
		"no-break spaces": replace(" ", "\u00a0"),
		"upper case":      strings.ToUpper(clean),
		"blank lines":     "\n" + replace("\n", " \n\t\n  "),
		"no last newline": strings.TrimSpace(clean),
		"DOS end of file": clean + "\x1a",
		"one percent":     clean[1:],
		"comments":        "% a title\n" + general + strings.ReplaceAll(clean[len(general):], "\n", " % why\n% \xe9\n"),
		"long comments":   strings.ReplaceAll(replace("a comment", "#"), "1 2 0", "%#\r\n1 2 0 %#"),
		"float":           replace("real", "float"),
		"UTF-16":          inUTF16("\uFEFF"+clean, binary.LittleEndian),
		"UTF-16 big":      inUTF16("\uFEFF"+clean, binary.BigEndian),
		"gzip":            zipped(clean),
	} {
		t.Run(name, func(t *testing.T) {
			if name == "long comments" {
				testkit.SkipIfShort(t)
				text = strings.ReplaceAll(text, "#", strings.Repeat("1 ", 3<<19))
			}
			require.Equal(t, contents(mustRead(t, clean)), contents(mustRead(t, text)))
		})
	}
	a, err := mtx.Read(iotest.DataErrReader(iotest.OneByteReader(strings.NewReader(clean))))
	require.NoError(t, err)
	require.Equal(t, contents(mustRead(t, clean)), contents(a))
}

func requireFault(t *testing.T, err error, line int, cause string) {
	t.Helper()
	require.ErrorContains(t, err, cause)
	fault, ok := errors.AsType[*mtx.ParseError](err)
	require.True(t, ok)
	require.Equal(t, line, fault.Line, "%v", err)
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		cause string
		is    error
	}{
		{"", 1, "before its banner", io.ErrUnexpectedEOF},
		{general + "% only\n", 2, "before its size line", io.ErrUnexpectedEOF},
		{general + "3 3 3\n1 1 1\n2 2 1\n", 4, "after 2 of the 3 entries", io.ErrUnexpectedEOF},
		{banner + "array real general\n2 2\n1\n", 3, "after 1 of the 4", io.ErrUnexpectedEOF},
		{zipped(clean)[:40], 1, "unexpected EOF", io.ErrUnexpectedEOF},
		{"\x1f\x8bnot gzip at all", 1, "gzip header", gzip.ErrHeader},
		{banner + "coordinate complex hermitian\n", 1, "complex values are not supported", errors.ErrUnsupported},
		{general + "33554433 1 0\n", 2, "MaxDim", mtx.ErrTooLarge},
		{general + "1 99999999999999999999999 0\n", 2, "columns", mtx.ErrTooLarge},
		{"1 1 1\n1 1 1\n", 1, "not with a banner", nil},
		{banner + "coordinate real\n", 1, "has 4 words", nil},
		{"%%MatrixMarket tensor coordinate real general\n", 1, `"tensor"`, nil},
		{banner + "sparse real general\n", 1, `"sparse"`, nil},
		{banner + "array text general\n", 1, `"text"`, nil},
		{banner + "array real lower\n", 1, `"lower"`, nil},
		{banner + "array pattern general\n", 1, "cannot be a pattern", nil},
		{general + "2 2\n", 2, "rows, columns, entries", nil},
		{general + "2 -2 1\n", 2, `"-2"`, nil},
		{banner + "array real symmetric\n2 3\n", 2, "must be square", nil},
		{general + "2 2 1\n\n3 1 1\n", 4, `row index is "3", but must be from 1 to 2`, nil},
		{general + "2 2 1\r\n1 0 1\r\n", 3, `column index is "0"`, nil},
		{general + "2 2 1\n18446744073709551617 1 1\n", 3, "must be from 1 to 2", nil},
		{general + "2 2 1\n1.5 1 1\n", 3, "not a whole number", nil},
		{general + "2 2 1\n1\n", 3, "column index is missing", nil},
		{general + "2 2 1\n1 1\n", 3, "value is missing", nil},
		{general + "2 2 1\n1 1 1,5\n", 3, `"1,5" is not a number`, nil},
		{general + "2 2 1\n1 1 1_0\n", 3, `"1_0" is not a number`, nil},
		{general + "2 2 1\n1 1 1d1_0\n", 3, `"1d1_0" is not a number`, nil},
		{general + "20 2 1\n1_0 1 1\n", 3, `"1_0", not a whole number`, nil},
		{general + "2_0 2 1\n", 2, `"2_0", not a whole number`, nil},
		{general + "2 2 1\n1 1 1e\n", 3, `"1e" is not a number`, nil},
		{general + "2 2 1\n1 1 1E310\n", 3, "too large for float64", nil},
		{general + "2 2 1\n1 1 1 2\n", 3, `goes on with "2"`, nil},
		{general + "2 2 1\n1 1 1\n\n2 2 1\n", 5, "more than the 1 entries", nil},
		{banner + "coordinate real symmetric\n2 2 2\n2 1 1\n1 2 1\n", 4, "on line 3", nil},
		{banner + "coordinate real skew-symmetric\n2 2 1\n1 1 1\n", 3, "diagonal", nil},
	} {
		_, err := read(c.text)
		requireFault(t, err, c.line, c.cause)
		if c.is != nil {
			require.ErrorIs(t, err, c.is)
		}
	}

	broken := errors.New("disk on fire")
	_, err := mtx.Read(io.MultiReader(strings.NewReader(clean), iotest.ErrReader(broken)))
	require.ErrorIs(t, err, broken)
	_, err = mtx.ReadWith[float32](policy.Seq, strings.NewReader(general+"1 1 1\n1 1 1e39"), mtx.ReadOptions{})
	requireFault(t, err, 3, "too large for float32")
	_, err = mtx.Read(nil)
	testkit.Invalid(t, err, "r is nil")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = mtx.ReadWith[float64](policy.Par.WithContext(ctx), strings.NewReader(clean), mtx.ReadOptions{})
	require.ErrorIs(t, err, context.Canceled)
}

// A file of several blocks: lines are counted, and a CRLF is one ending, wherever the blocks are cut.
func TestLargeFile(t *testing.T) {
	testkit.SkipIfShort(t)
	const n = 150_000
	var body strings.Builder
	for i := range n {
		fmt.Fprintf(&body, "%6d 1 %5d\r\n", i+1, i%1000)
	}
	for padding := range 16 { // a line's length
		head := fmt.Sprintf("%s%d 1 %d%*s\n", general, n, n, padding, "")
		_, err := read(head + body.String() + "1 1 1\n")
		requireFault(t, err, n+3, "more than")
	}
	text := fmt.Sprintf("%s%d 1 %d\n%s", general, n, n, body.String())
	testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
		a, err := mtx.ReadWith[float32](p, strings.NewReader(text), mtx.ReadOptions{})
		require.NoError(t, err)
		testkit.Identical(t, testkit.Make(n, func(i int) float32 { return float32(i % 1000) }), a.Values())
	})
	_, err := read(general + "1 1 1\n" + strings.Repeat("1", 3<<20))
	requireFault(t, err, 3, "longer than")
}

func TestNumbersAreCorrectlyRounded(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	words := []string{"-0", "9007199254740993", "1e22", "1e23", "16777217.0000001", "0.000000000000000000001", "inf", "-Infinity", "1e-400", "1e00001"}
	for range 3000 {
		x := rng.NormFloat64() * math.Pow(10, float64(rng.IntN(60)-30))
		words = append(words, strconv.FormatFloat(x, "efg"[rng.IntN(3)], rng.IntN(21), 64))
	}
	text := fmt.Sprintf("%s%d 1 %d\n", general, len(words), len(words)) +
		strings.Join(testkit.Make(len(words), func(i int) string { return fmt.Sprintln(i+1, 1, words[i]) }), "")
	narrow, err := mtx.ReadWith[float32](policy.Seq, strings.NewReader(text), mtx.ReadOptions{})
	require.NoError(t, err)
	for bits, got := range map[int]*sparse.CSR[float64]{32: sparse.Convert[float64](narrow), 64: mustRead(t, text)} {
		testkit.Identical(t, testkit.Make(len(words), func(i int) float64 {
			want, err := strconv.ParseFloat(words[i], bits)
			require.NoError(t, err)
			return want
		}), got.Values())
	}
}

// requireSane requires any input to give a fault with its line, or a matrix that survives being written.
func requireSane(t *testing.T, data []byte) {
	a, err := mtx.ReadWith[float64](policy.Seq, bytes.NewReader(data), mtx.ReadOptions{MaxDim: 1000})
	if err != nil {
		fault, ok := errors.AsType[*mtx.ParseError](err)
		require.True(t, ok, "%q: %v", data, err)
		require.Positive(t, fault.Line)
		return
	}
	var out strings.Builder
	require.NoError(t, mtx.Write(&out, a))
	require.Equal(t, contents(a), contents(mustRead(t, out.String())), "%q", data)
}

func FuzzRead(f *testing.F) {
	for _, c := range kinds {
		f.Add([]byte(c.text))
	}
	f.Add([]byte(zipped(clean)))
	f.Add([]byte(inUTF16("\uFEFF"+clean, binary.LittleEndian)))
	f.Fuzz(requireSane)
}

func TestMutatedFiles(t *testing.T) {
	const alphabet = "0123456789 \n\r\t%-+.eD\xc2\xa0\x00"
	rounds := 1000
	if testing.Short() {
		rounds = 20
	}
	for name, c := range kinds {
		rng := rand.New(rand.NewPCG(uint64(len(name)), uint64(len(c.text))))
		for range rounds {
			data := []byte(c.text)
			for range 1 + rng.IntN(3) {
				at := len(data) - 1 - rng.IntN(1+rng.IntN(len(data))) // mostly past the banner
				switch letter := alphabet[rng.IntN(len(alphabet))]; rng.IntN(3) {
				case 0:
					data[at] = letter
				case 1:
					data = append(data[:at:at], append([]byte{letter}, data[at:]...)...)
				default:
					data = append(data[:at], data[at+1:]...)
				}
			}
			requireSane(t, data)
		}
	}
}

func TestNaNAsCPrintsIt(t *testing.T) {
	const head = "%%MatrixMarket matrix array real general\n1 1\n"
	for _, word := range []string{"nan", "-nan", "+NAN", "-nan(ind)"} {
		require.True(t, math.IsNaN(mustRead(t, head+word).At(0, 0)), word)
	}
	_, err := read(head + "-nan(")
	requireFault(t, err, 3, "not a number")
}
