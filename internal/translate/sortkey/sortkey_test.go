package sortkey_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/internal/translate/sortkey"
	"github.com/godpp/godpp/internal/translate/sourcetest"
)

const declarations = `package user

import (
	"cmp"
	"strings"
)

type place struct{ x, y float32 }

type row struct {
	*place
	age   int32
	name  string
	ranks [2]uint8
	live  bool
}

var calls int

func (r *row) Age() int32                   { return r.age }
func reversed[T cmp.Ordered](a, b T) int { return cmp.Compare(b, a) }
func forever(a, b row) int                  { return forever(b, a) }

var _ = strings.Compare
`

func TestKeysOfComparators(t *testing.T) {
	// A key is written with - if it is descending, and ? if a NaN spoils it.
	cases := []struct{ body, want string }{
		{"return cmp.Compare(a.age, b.age)", "age"},
		{"return cmp.Compare(b.age, a.age)", "-age"},
		{"return -cmp.Compare(int64(a.age), int64(b.age))", "-age"},
		{"return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(b.x, a.x), cmp.Compare(a.ranks[1], b.ranks[1]))", "name -place.x ranks.1"},
		{"if c := reversed(a.Age(), b.Age()); c != 0 { return c }; return cmp.Compare(a.name, b.name)", "-age name"},
		{"if a.y != b.y { return cmp.Compare(a.y, b.y) }; return cmp.Compare(a.age, b.age)", "place.y? age"},
		{"switch { case a.age < b.age: return -5; case a.age > b.age: return 7 }; return 0", "age"},
		{"if a.name < b.name || a.name == b.name && a.age > b.age { return -1 }; return 1", "name -age"},
		{"a, b = b, a; var c int; c = cmp.Compare(a.age, b.age); return c", "-age"},
		{"return cmp.Compare(a.age, b.age) + 2*cmp.Compare(a.name, b.name)", "name age"},

		{"return cmp.Compare(a.age, b.age) + cmp.Compare(a.name, b.name)", "not field by field"},
		{"if a.age <= b.age { return -1 }; return 1", "not field by field"},
		{"return 0", "not field by field"},
		{"if a.x != b.x && a.x <= b.x == (a.x >= b.x) { return 0 }; return cmp.Compare(a.age, b.age)", "only for a NaN"},
		{"return int(a.age - b.age)", "can overflow"},
		{"return cmp.Compare(int8(a.age), int8(b.age))", "int8(a.age), which is neither"},
		{"return cmp.Compare(uint32(a.age), uint32(b.age))", "uint32(a.age), which is neither"},
		{"return cmp.Compare(float32(a.age), float32(b.age))", "float32(a.age), which is neither"},
		{"return cmp.Compare(a.x, b.y)", "does not compare one"},
		{"return cmp.Compare(a.age, a.age)", "does not compare one"},
		{"return cmp.Compare(a.age%10, b.age%10)", "a.age % 10"},
		{"if a.live { return -1 }; return cmp.Compare(a.age, b.age)", "a.live"},
		{"calls = 1; return cmp.Compare(a.age, b.age)", "an assignment to calls"},
		{"a.age = b.age; return cmp.Compare(a.age, b.age)", "an assignment to a.age"},
		{"return forever(a, b)", "the function forever"},
	}
	text := declarations
	for i, c := range cases {
		text += fmt.Sprintf("\n//godpp:compile\nfunc f%d(a, b row) int { %s }\n", i, c.body)
	}
	marked := sourcetest.Marked(t, sourcetest.Module(t, map[string]string{"a.go": text}))
	require.Len(t, marked, len(cases))
	for i, c := range cases {
		keys, err := sortkey.Find(marked[i])
		if err != nil {
			assert.Contains(t, err.Error(), c.want, c.body)
			assert.GreaterOrEqual(t, i, 10, "%s: %v", c.body, err)
			continue
		}
		var got []string
		for _, key := range keys {
			got = append(got, map[bool]string{true: "-"}[key.Descending]+key.Field+map[bool]string{true: "?"}[key.NoNaN])
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.body)
	}
}
