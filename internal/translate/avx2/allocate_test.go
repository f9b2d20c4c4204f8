package avx2

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Random programs need far more registers than there are. Each instruction is named
// after its result, and a run on those names shows what it finds in its operands.
func TestEveryInstructionFindsItsOperands(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		p := &program{constants: &constants{}, known: map[string]*vector{}}
		names, holds, wants := map[*vector]string{}, map[string]string{}, map[string][]string{}
		var made []*vector
		for i := range 10 + 5*seed {
			name := fmt.Sprint("v", i)
			var v *vector
			switch {
			case i < 3 || r.IntN(12) == 0:
				v = p.splat(8, i)
				holds[v.address] = name
			case r.IntN(12) == 0:
				v = p.read("", name+" %Y")
			default:
				form := []string{"%m, %Y", "%m, %y, %Y", "%y, %m, %y, %Y", "%m, %y, %T"}[r.IntN(4)]
				var operands []*vector
				for range strings.Count(form, "%") - strings.Count(form, "%Y") {
					operands = append(operands, made[r.IntN(len(made))])
					wants[name] = append(wants[name], names[operands[len(operands)-1]])
				}
				v = p.compute(name+" "+form, operands...)
			}
			names[v], made = name, append(made, v)
		}
		setup, body, _ := p.allocate()
		for _, lines := range [][]line{setup, body, body} {
			for _, l := range lines {
				op, rest, _ := strings.Cut(l.text, " ")
				operands := strings.Split(rest, ", ")
				for i, want := range wants[op] {
					require.Equal(t, want, holds[operands[i]], "seed %d: %s", seed, l.text)
				}
				if op == "VMOVDQU" {
					op = holds[operands[0]]
				}
				holds[operands[len(operands)-1]] = op
			}
		}
	}
}
