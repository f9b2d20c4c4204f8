package lapack_test

import (
	"os"
	"testing"

	"gonum.org/v1/gonum/lapack/testlapack"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/lapack"
)

// TestGonumSuite runs gonum's tests of every routine that is replaced. Their sizes
// are fixed, so those that take a second or more need GODPP_SOAK.
func TestGonumSuite(t *testing.T) {
	lapack.TakeEverySize(t)
	impl := lapack.New(policy.Par)
	quick, fair, slow := true, !testing.Short(), os.Getenv("GODPP_SOAK") != ""
	for _, test := range []struct {
		name   string
		wanted bool
		run    func(*testing.T)
	}{
		{"Dgecon", quick, func(t *testing.T) { testlapack.DgeconTest(t, impl) }},
		{"Dpocon", quick, func(t *testing.T) { testlapack.DpoconTest(t, impl) }},
		{"Dtrcon", quick, func(t *testing.T) { testlapack.DtrconTest(t, impl) }},
		{"Dlange", quick, func(t *testing.T) { testlapack.DlangeTest(t, impl) }},
		{"Dlansy", quick, func(t *testing.T) { testlapack.DlansyTest(t, impl) }},
		{"Dpotrs", quick, func(t *testing.T) { testlapack.DpotrsTest(t, impl) }},
		{"Dtrtrs", quick, func(t *testing.T) { testlapack.DtrtrsTest(t, impl) }},
		{"Dgetri", fair, func(t *testing.T) { testlapack.DgetriTest(t, impl) }},
		{"Dpotri", fair, func(t *testing.T) { testlapack.DpotriTest(t, impl) }},
		{"Dtrtri", fair, func(t *testing.T) { testlapack.DtrtriTest(t, impl) }},
		{"Dorgqr", fair, func(t *testing.T) { testlapack.DorgqrTest(t, impl) }},
		{"Dorglq", fair, func(t *testing.T) { testlapack.DorglqTest(t, impl) }},
		{"Dsyev", fair, func(t *testing.T) { testlapack.DsyevTest(t, impl) }},
		{"Dgetrf", slow, func(t *testing.T) { testlapack.DgetrfTest(t, impl) }},
		{"Dgetrs", slow, func(t *testing.T) { testlapack.DgetrsTest(t, impl) }},
		{"Dpotrf", slow, func(t *testing.T) { testlapack.DpotrfTest(t, impl) }},
		{"Dgeqrf", slow, func(t *testing.T) { testlapack.DgeqrfTest(t, impl) }},
		{"Dgelqf", slow, func(t *testing.T) { testlapack.DgelqfTest(t, impl) }},
		{"Dormqr", slow, func(t *testing.T) { testlapack.DormqrTest(t, impl) }},
		{"Dormlq", slow, func(t *testing.T) { testlapack.DormlqTest(t, impl) }},
		{"Dgeev", slow, func(t *testing.T) { testlapack.DgeevTest(t, impl) }},
		{"Dgesvd", slow, func(t *testing.T) { testlapack.DgesvdTest(t, impl, 1e-13) }},
	} {
		t.Run(test.name, func(t *testing.T) {
			if !test.wanted {
				t.Skip("too slow for this run")
			}
			test.run(t)
		})
	}
}
