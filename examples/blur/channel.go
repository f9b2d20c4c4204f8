package main

//go:generate go run github.com/godpp/godpp/cmd/godppgen

// A channel is one of the four bytes of every pixel, with its summed-area table.
type channel struct {
	dst, src                     []uint8
	table                        []uint32
	index, width, height, radius int
}

//godpp:compile
func (c channel) at(i int) uint32 { return uint32(c.src[4*i+c.index]) }

// upTo returns the sum above and to the left of a corner.
func (c channel) upTo(x, y int) uint32 {
	if x == 0 || y == 0 {
		return 0
	}
	return c.table[(y-1)*c.width+x-1]
}

//godpp:compile
func (c channel) average(i int) {
	x, y := i%c.width, i/c.width
	left, right := max(x-c.radius, 0), min(x+c.radius+1, c.width)
	top, bottom := max(y-c.radius, 0), min(y+c.radius+1, c.height)
	sum := c.upTo(right, bottom) - c.upTo(left, bottom) - c.upTo(right, top) + c.upTo(left, top)
	c.dst[4*i+c.index] = uint8(sum / uint32((right-left)*(bottom-top)))
}
