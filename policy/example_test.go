package policy_test

import (
	"fmt"
	"strings"

	"github.com/godpp/godpp/policy"
)

// An algorithm of your own runs under every policy. This one finds the line
// number of each TAB in one pass: a tile counts its newlines, then looks back
// for the number before it.
func ExampleChain() {
	text := "one\ntwo\n\tthree\nfour\t\n"
	lineOfTab := make([]int, len(text))
	add := func(a, b int) int { return a + b }
	job := policy.Job{Name: "lines", N: len(text), TileSize: 4}

	next, err := policy.Chain(policy.Par, job, 1, add, func(t policy.Tile, link policy.Link[int]) {
		line := link.LookBack(strings.Count(text[t.Lo:t.Hi], "\n"))
		for i := t.Lo; i < t.Hi; i++ {
			switch text[i] {
			case '\n':
				line++
			case '\t':
				lineOfTab[i] = line
			}
		}
	})
	fmt.Println(lineOfTab[8], lineOfTab[19], next-1, err)
	// Output: 3 4 4 <nil>
}
