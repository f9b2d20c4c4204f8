// Static prints why it has no GPU. A test builds it with the tag nocuda.
package main

import (
	"errors"
	"fmt"

	"github.com/godpp/godpp/cuda"
)

func main() {
	_, err := cuda.Open(0)
	fmt.Println(errors.Is(err, cuda.ErrNoGPU), err)
}
