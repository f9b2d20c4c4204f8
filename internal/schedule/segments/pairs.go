package segments

import "github.com/godpp/godpp/op"

// ListPairs fills outA and outB with a join's pairs, in which input i has counts[i] matches from
// firsts[i] on. It starts from match number rank of the given input.
func ListPairs[A, B, P op.Integer](outA []A, outB []B, firsts, counts []P, i, rank int) {
	for at := 0; at < len(outA); i, rank = i+1, 0 {
		n, first := min(int(counts[i])-rank, len(outA)-at), B(firsts[i])+B(rank)
		if n <= 2 && at+2 <= len(outA) { // the next key overwrites what is too much
			outA[at], outA[at+1], outB[at], outB[at+1] = A(i), A(i), first, first+1
		} else {
			for k := range n {
				outA[at+k], outB[at+k] = A(i), first+B(k)
			}
		}
		at += n
	}
}
