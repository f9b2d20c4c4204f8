package testkit

import (
	"strconv"
	"strings"

	"github.com/godpp/godpp/column"
)

// Bitmap returns n bits of a drawn density at a drawn offset, with random bits around them. Now and then it has no bytes.
func (s *Source) Bitmap(n int) column.Bitmap {
	if s.IntN(8) == 0 {
		return column.Ones(n)
	}
	offset := Pick(s, 0, 8, s.IntN(70))
	b := column.Bitmap{Bytes: Numbers[byte](s, (offset+n+7)/8+s.IntN(2)), Offset: offset, Len: n}
	for i, one := range s.Flags(n) {
		b.Set(i, one)
	}
	return b
}

// Keys returns numbers that stand for keys: few, many or distinct, in random or rising order, and perhaps with one in most rows.
func (s *Source) Keys(n int) []int {
	groups, heavy, rising := Pick(s, 1, 7, n/20+1, n/3+1, 1<<30), Pick(s, 0, 0, 0.7), s.IntN(4) == 0
	return Make(n, func(i int) int {
		switch {
		case s.Float64() < heavy:
			return 5
		case rising:
			return i / (n/groups + 1)
		default:
			return s.IntN(groups)
		}
	})
}

// Words returns a function from numbers to strings, of drawn lengths from none to 100, some of which differ only in zeros at the end.
func (s *Source) Words() func(int) string {
	prefix, spread := strings.Repeat("w", Pick(s, 0, 0, 11, 27, 60)), Pick(s, 1, 6, 35)
	return func(x int) string {
		return prefix + strings.TrimPrefix(strconv.Itoa(x/spread), "0") + strings.Repeat("\x00", x%spread)
	}
}
