package compact_test

import (
	"fmt"

	"github.com/godpp/godpp/compact"
	"github.com/godpp/godpp/policy"
)

// With src[:0] as the output, a filter works in place.
func ExampleIf() {
	xs := []int{3, -1, 7, -4, 6}
	xs, err := compact.If(policy.Par, xs[:0], xs, func(x int) bool { return x > 0 })
	fmt.Println(xs, err)
	// Output: [3 7 6] <nil>
}

func ExampleExpand() {
	fmt.Println(compact.Expand(policy.Par, nil, []string{"a", "b", "c"}, []int{2, 0, 3}))
	// Output: [a a c c c] <nil>
}
