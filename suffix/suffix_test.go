package suffix

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/testkit"
	"github.com/godpp/godpp/policy"
)

func TestMain(m *testing.M) { testkit.Main(m) }

// awkwardText has few or many letters, with runs and with repeats, or is a Fibonacci word, which recurses the deepest.
func awkwardText(random *rand.Rand, n int) (text []byte) {
	letters, kind := []int{1, 2, 3, 256}[random.IntN(4)], random.IntN(4)
	for previous := 1; len(text) < n; {
		switch letter := byte(255 - random.IntN(letters)); {
		case kind == 1:
			text = append(text, bytes.Repeat([]byte{letter}, 1+random.IntN(1<<random.IntN(9)))...)
		case kind == 2 && random.IntN(4) == 0:
			text = append(text, text[random.IntN(len(text)+1):]...)
		case kind == 3 && len(text) == 0:
			text = []byte{0, 1}
		case kind == 3:
			text, previous = append(text, text[:previous]...), len(text)
		default:
			text = append(text, letter)
		}
	}
	return text[:n:n]
}

func checkText(t *testing.T, p policy.Policy, text []byte) {
	n := len(text)
	want := testkit.Make(n, func(i int) int32 { return int32(i) })
	slices.SortFunc(want, func(a, b int32) int { return bytes.Compare(text[a:], text[b:]) })
	order := slices.Repeat([]int32{-7}, n)
	require.NoError(t, Array(p, order, text))
	require.True(t, slices.Equal(want, order), "%q", text)

	lengths := testkit.Make(n, func(i int) (length int32) {
		for i > 0 && int(max(want[i], want[i-1])+length) < n && text[want[i]+length] == text[want[i-1]+length] {
			length++
		}
		return length
	})
	testkit.Yields(t, lengths)(order, CommonPrefixes(p, order, text, order))

	column, coded, back := make([]byte, n), make([]byte, n), make([]byte, n)
	primary, err := BurrowsWheeler(p, column, text)
	require.NoError(t, err)
	require.Equal(t, slices.Index(want, 0)+1, primary)
	testkit.Yields(t, text)(back, InverseBurrowsWheeler(p, back, column, primary))

	l := risingList()
	recent := l.bytes[:]
	for i, b := range text {
		place := bytes.IndexByte(recent, b)
		coded[i], recent = byte(place), slices.Insert(slices.Delete(recent, place, place+1), 0, b)
	}
	testkit.Yields(t, coded)(back, MoveToFront(p, back, back))
	testkit.Yields(t, text)(back, InverseMoveToFront(p, back, back))
}

func TestEveryShortText(t *testing.T) {
	for pattern := 1; pattern < 1<<9; pattern++ {
		var text []byte
		for rest := pattern; rest > 1; rest /= 2 {
			text = append(text, byte(rest%2))
		}
		checkText(t, policy.Seq, text)
	}
}

func TestAwkwardTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	defer func(length, stretches int) { longText, stretchesPerSlot = length, stretches }(longText, stretchesPerSlot)
	for _, tile := range []int{3, 64, 200} {
		t.Run("", func(t *testing.T) {
			testkit.ShrinkTiles(t, tile)
			testkit.MainPolicies(t, func(t *testing.T, p policy.Policy) {
				for range 16 {
					longText, stretchesPerSlot = []int{0, math.MaxInt32}[random.IntN(2)], 1+random.IntN(2)*100
					checkText(t, p, awkwardText(random, random.IntN(8*tile+300)))
				}
			})
		})
	}
}

// These would take hours if anything were quadratic.
func TestLongRepeats(t *testing.T) {
	testkit.SkipIfShort(t)
	const n = 1 << 20
	for _, period := range []string{"a", "ab", "cba"} {
		text, order := bytes.Repeat([]byte(period), n)[:n], make([]uint32, n)
		require.NoError(t, Array(policy.Par, order, text))
		require.NoError(t, CommonPrefixes(policy.Par, order, text, order)) // which checks the order
		require.EqualValues(t, n-len(period), slices.Max(order))
	}
}

func TestMemoryIsWithinTwelveBytesAByte(t *testing.T) {
	testkit.SkipIfShort(t)
	const n = 1 << 20
	random := rand.New(rand.NewPCG(3, 4))
	// Every second suffix is LMS, and most of their names are distinct.
	half := testkit.Make(n, func(i int) byte { return byte(random.IntN(128) + i%2*128) })
	copy(half[n-n/16:], half)
	order, p := make([]int32, n), policy.Seq.WithScratch(new(policy.Scratch))
	require.Less(t, testkit.AllocatedBy(func() { require.NoError(t, Array(p, order, half)) }), 8*n)
}

func TestBadInputIsNamed(t *testing.T) {
	p, text, dst, out := policy.Par, []byte("banana"), make([]int, 6), make([]byte, 6)
	for words, err := range map[string]error{
		"len(dst) is 5":                 Array(p, dst[:5], text),
		"int8":                          Array(p, make([]int8, 129), make([]byte, 129)),
		"len(order) is 1":               CommonPrefixes(p, dst, text, []int{0}),
		"each place of text once":       CommonPrefixes(p, dst, text, []int{5, 3, 1, 0, 4, 4}),
		"does not hold each place":      CommonPrefixes(p, dst, text, []int{5, 3, 1, 0, 4, 6}),
		"not the suffix array":          CommonPrefixes(p, dst, text, []int{5, 1, 3, 0, 4, 2}),
		"overlaps":                      testkit.ErrorOf(BurrowsWheeler(p, out, out)),
		"primary is 7":                  InverseBurrowsWheeler(p, out, text, 7),
		"primary is 0":                  InverseBurrowsWheeler(p, out, text, 0),
		"not the transform of any text": InverseBurrowsWheeler(p, out, []byte("aaaaaa"), 3),
		"len(src) is 6":                 MoveToFront(p, out[:2], text),
	} {
		testkit.Invalid(t, err, "suffix.", words)
	}
	require.Equal(t, make([]int, 6), dst)
	require.Equal(t, make([]byte, 6), out)
}

func TestStopsAtEveryLookAtTheContext(t *testing.T) {
	testkit.ShrinkTiles(t, 64)
	text := append(bytes.Repeat([]byte("abab"), 200), "abracadabra, abracadabra"...)
	testkit.Interrupt(t, 60, func(p policy.Policy) ([]float64, error) {
		order, column, back, primary := make([]int32, len(text)), make([]byte, len(text)), make([]byte, len(text)), 0
		err := steps(
			func() error { return Array(p, order, text) },
			func() error { return CommonPrefixes(p, order, text, order) },
			func() (err error) { primary, err = BurrowsWheeler(p, column, text); return err },
			func() error { return InverseBurrowsWheeler(p, back, column, primary) })
		return testkit.Make(len(text), func(i int) float64 { return float64(order[i])*256 + float64(back[i]) }), err
	})
}
