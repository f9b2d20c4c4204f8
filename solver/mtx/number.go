package mtx

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/godpp/godpp/solver/internal/scalar"
	"github.com/godpp/godpp/solver/sparse"
)

// endsWord reports whether a word that reaches text[at] is over.
func endsWord(text []byte, at int) bool {
	return at == len(text) || endsEntry(text[at]) || text[at] == ' ' || skipBlanks(text, at) > at
}

func endsEntry(c byte) bool { return c == '\n' || c == '\r' || c == '%' }

func wordAt(text []byte, at int) []byte {
	end := at
	for !endsWord(text, end) {
		end++
	}
	return text[at:end]
}

// digits extends n by the decimal digits from text[at] on. It wraps after 19 of them.
func digits(text []byte, at int, n uint64) (_ uint64, end int) {
	for ; at < len(text) && text[at]-'0' < 10; at++ {
		n = n*10 + uint64(text[at]-'0')
	}
	return n, at
}

// parseIndex reads an index from 1 to limit at text[at], and returns it counted from 0.
func parseIndex(text []byte, at int, name string, limit int) (index int32, end int, err error) {
	n, end := digits(text, at, 0)
	if end-at < 19 && n-1 < uint64(limit) && endsWord(text, end) {
		return int32(n - 1), end, nil
	}
	word := string(wordAt(text, at))
	if word == "" {
		return 0, 0, fmt.Errorf("the %s index is missing", name)
	}
	// Numeric programs often write an index as a float, such as 1.000e+00.
	x, err := strconv.ParseFloat(word, 64)
	if strings.Contains(word, "_") {
		err = strconv.ErrSyntax
	}
	switch {
	case err == nil && (x < 1 || x > float64(limit)):
		return 0, 0, fmt.Errorf("the %s index is %s, but must be from 1 to %d", name, quote(word), limit)
	case err != nil || x != float64(int32(x)):
		return 0, 0, fmt.Errorf("the %s index is %s, not a whole number", name, quote(word))
	}
	return int32(x) - 1, at + len(word), nil
}

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// partBits returns the size of a T, or if it is complex, of each part.
func partBits[T sparse.Number]() int {
	if scalar.IsDouble[T]() {
		return 64
	}
	return 32
}

// parseValue reads the number at text[at], correctly rounded to a float of the given size.
func parseValue(text []byte, at, bits int) (value float64, end int, err error) {
	x, end, exact := parseShort(text, at)
	if !endsWord(text, end) {
		word := wordAt(text, at)
		if end, exact = at+len(word), false; bytes.IndexByte(word, '_') >= 0 { // ParseFloat reads 1_0 as Go does
			return 0, end, notANumber(word)
		}
	}
	if exact && (bits == 64 || float64(float32(x)) == x) { // otherwise it would be rounded twice
		return x, end, nil
	}
	word := text[at:end]
	if x, err = strconv.ParseFloat(string(word), bits); errors.Is(err, strconv.ErrSyntax) {
		x, err = strconv.ParseFloat(string(bytes.Replace(bytes.ToLower(word), []byte("d"), []byte("e"), 1)), bits)
		if err != nil && isPrintedNaN(word) {
			x, err = math.NaN(), nil
		}
	}
	switch {
	case len(word) == 0:
		err = errors.New("the value is missing")
	case errors.Is(err, strconv.ErrRange):
		err = fmt.Errorf("the value %s is too large for float%d", quote(string(word)), bits)
	case err != nil:
		err = notANumber(word)
	}
	return x, end, err
}

// isPrintedNaN reports whether word is a NaN as C's printf may write it, such as -nan or -nan(ind).
func isPrintedNaN(word []byte) bool {
	_, start := sign(word, 0)
	name, payload, hasPayload := bytes.Cut(word[start:], []byte("("))
	return bytes.EqualFold(name, []byte("nan")) && (!hasPayload || bytes.HasSuffix(payload, []byte(")")))
}

func notANumber(word []byte) error {
	return fmt.Errorf("the value %s is not a number such as 1234.5 or -1.2e-3", quote(string(word)))
}

// parseShort scans a decimal number. If its digits and its power of ten both fit
// a float64, one operation gives the correctly rounded value (Clinger 1990).
func parseShort(text []byte, at int) (x float64, end int, exact bool) {
	negative, start := sign(text, at)
	mantissa, end := digits(text, start, 0)
	count, exponent := end-start, 0
	if end < len(text) && text[end] == '.' {
		start = end + 1
		mantissa, end = digits(text, start, mantissa)
		count, exponent = count+end-start, start-end
	}
	if end < len(text) && text[end]|1|0x20 == 'e' { // d, e, D or E
		down, start := sign(text, end+1)
		var power uint64
		if power, end = digits(text, start, 0); end == start || end-start > 4 {
			return 0, end, false
		}
		if down {
			power = -power
		}
		exponent += int(power)
	}
	if count == 0 || count > 19 || mantissa > 1<<53 || max(exponent, -exponent) >= len(exactPowers) {
		return 0, end, false
	}
	if x = float64(int64(mantissa)); exponent < 0 {
		x /= exactPowers[-exponent]
	} else {
		x *= exactPowers[exponent]
	}
	if negative {
		x = -x
	}
	return x, end, true
}

func sign(text []byte, at int) (negative bool, end int) {
	if at < len(text) && (text[at] == '-' || text[at] == '+') {
		return text[at] == '-', at + 1
	}
	return false, at
}
