// Letters counts the letters of a text with a grid-stride loop. Each block
// counts into shared memory, then adds its counts to the totals.
package main

import (
	"bytes"
	"fmt"
	"log"

	"github.com/godpp/godpp/device"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	text := bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog. "), 5000)
	var totals [26]int32

	shape := device.Shape{Grid: device.Dim{X: 8}, Block: device.Dim{X: 64}, Name: "letters"}
	err := device.Default().LaunchThreads(shape, func(t *device.Thread) {
		counts := device.Shared[int32](t, 0, len(totals))
		if t.ID() < counts.Len() {
			counts.Set(t.ID(), 0)
		}
		t.Sync()
		for i := range t.GridStride(len(text)) {
			if c := text[i]; 'a' <= c && c <= 'z' {
				device.AtomicAdd(counts.Addr(int(c-'a')), 1)
			}
		}
		t.Sync()
		if t.ID() < counts.Len() {
			device.AtomicAdd(&totals[t.ID()], counts.At(t.ID()))
		}
	})
	if err != nil {
		return err
	}
	for i, got := range totals {
		letter := 'a' + byte(i)
		if want := bytes.Count(text, []byte{letter}); int(got) != want {
			return fmt.Errorf("%c is counted %d times, not %d", letter, got, want)
		}
	}
	fmt.Println("from a to z:", totals)
	return nil
}
