// Letters counts the letters of a text with a grid-stride loop. Each block counts into
// shared memory, then adds its counts to the totals. With -gpu it runs on a card.
package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

import (
	"bytes"
	"fmt"

	"github.com/godpp/godpp/device"
	"github.com/godpp/godpp/examples/internal/kerneldemo"
)

const letters = 26

func main() { kerneldemo.Main(run) }

type tally struct {
	text   []byte
	totals []int32
}

//godpp:compile
func (k tally) count(t *device.Thread) {
	counts := device.Shared[int32](t, 0, letters)
	if t.ID() < letters {
		counts.Set(t.ID(), 0)
	}
	t.Sync()
	for i := range t.GridStride(len(k.text)) {
		if c := k.text[i]; 'a' <= c && c <= 'z' {
			device.AtomicAdd(counts.Addr(int(c-'a')), 1)
		}
	}
	t.Sync()
	if t.ID() < letters {
		device.AtomicAdd(&k.totals[t.ID()], counts.At(t.ID()))
	}
}

func run(on kerneldemo.Launcher) error {
	text := bytes.Repeat([]byte("the quick brown fox jumps over the lazy dog. "), 5000)
	totals := make([]int32, letters)

	shape := device.Shape{Grid: device.Dim{X: 8}, Block: device.Dim{X: 64}, Name: "letters"}
	if err := on.LaunchThreads(shape, tally{text, totals}.count); err != nil {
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
