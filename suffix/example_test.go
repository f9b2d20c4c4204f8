package suffix_test

import (
	"bytes"
	"compress/flate"
	"fmt"
	"io"
	"log"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/reduce"
	"github.com/godpp/godpp/suffix"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// The longest text that occurs twice is the longest prefix that two neighbouring suffixes share.
func ExampleArray() {
	text := []byte("to be or not to be")
	order, lengths := make([]int32, len(text)), make([]int32, len(text))
	check(suffix.Array(policy.Par, order, text))
	check(suffix.CommonPrefixes(policy.Par, lengths, text, order))

	longest, err := reduce.ArgMax(policy.Par, lengths)
	check(err)
	fmt.Printf("%q\n", text[order[longest]:][:lengths[longest]])
	// Output: "to be"
}

func ExampleBurrowsWheeler() {
	column := make([]byte, 6)
	primary, err := suffix.BurrowsWheeler(policy.Par, column, []byte("banana"))
	check(err)
	fmt.Println(string(column), primary)
	// Output: annbaa 4
}

// This is the compressor of CUDPP, and the heart of bzip2. The first transform gathers the bytes
// that come before the same text, the second makes them small numbers, and a Huffman coder gives those few bits.
func Example_compress() {
	var text []byte
	for n := 999; n > 0; n-- {
		text = fmt.Appendf(text, "%d bottles of beer on the wall\n", n)
	}

	work := make([]byte, len(text))
	primary, err := suffix.BurrowsWheeler(policy.Par, work, text)
	check(err)
	check(suffix.MoveToFront(policy.Par, work, work))
	var packed bytes.Buffer
	coder, err := flate.NewWriter(&packed, flate.HuffmanOnly)
	check(err)
	_, err = coder.Write(work)
	check(err)
	check(coder.Close())
	fmt.Println("under a fifth of its size:", packed.Len() < len(text)/5)

	work, err = io.ReadAll(flate.NewReader(&packed))
	check(err)
	check(suffix.InverseMoveToFront(policy.Par, work, work))
	back := make([]byte, len(work))
	check(suffix.InverseBurrowsWheeler(policy.Par, back, work, primary))
	fmt.Println("restored:", bytes.Equal(back, text))
	// Output:
	// under a fifth of its size: true
	// restored: true
}
