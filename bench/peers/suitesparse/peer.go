//go:build suitesparse

package main

/*
#cgo CFLAGS: -I/usr/include/suitesparse
#cgo LDFLAGS: -lspqr -lcholmod -lklu
#include <stdlib.h>
#include <string.h>
#include <cholmod.h>
#include <klu.h>
#include <SuiteSparseQR_C.h>

typedef SuiteSparse_long wide;

// A problem is one matrix, by columns, in C's memory.
typedef struct {
	cholmod_common narrow_common, wide_common;
	cholmod_sparse *narrow, *wide;
	klu_common klu;
	klu_symbolic *symbolic;
	klu_numeric *numeric;
} problem;

static problem *problem_new(int rows, int cols, wide *offsets, wide *indices, double *values) {
	problem *p = calloc(1, sizeof *p);
	wide entries = offsets[cols];
	cholmod_start(&p->narrow_common);
	cholmod_l_start(&p->wide_common);
	klu_defaults(&p->klu);
	p->narrow = cholmod_allocate_sparse(rows, cols, entries, 1, 1, rows == cols, CHOLMOD_REAL, &p->narrow_common);
	p->wide = cholmod_l_allocate_sparse(rows, cols, entries, 1, 1, 0, CHOLMOD_REAL, &p->wide_common);
	for (int j = 0; j <= cols; j++) ((int *)p->narrow->p)[j] = ((wide *)p->wide->p)[j] = offsets[j];
	for (wide k = 0; k < entries; k++) ((int *)p->narrow->i)[k] = ((wide *)p->wide->i)[k] = indices[k];
	memcpy(p->narrow->x, values, entries * sizeof(double));
	memcpy(p->wide->x, values, entries * sizeof(double));
	return p;
}

static void free_lu(problem *p) {
	klu_free_numeric(&p->numeric, &p->klu);
	klu_free_symbolic(&p->symbolic, &p->klu);
}

static void problem_free(problem *p) {
	free_lu(p);
	cholmod_free_sparse(&p->narrow, &p->narrow_common);
	cholmod_l_free_sparse(&p->wide, &p->wide_common);
	cholmod_finish(&p->narrow_common);
	cholmod_l_finish(&p->wide_common);
	free(p);
}

// Each of the following returns the entries in the factor, or -1 if it failed.

// An ordering of 0 is CHOLMOD's own choice.
static double run_cholmod(problem *p, int ordering, int solve) {
	cholmod_common *c = &p->narrow_common;
	cholmod_defaults(c);
	if (ordering != 0) {
		c->nmethods = 1;
		c->method[0].ordering = ordering;
	}
	cholmod_factor *l = cholmod_analyze(p->narrow, c);
	if (solve) {
		cholmod_factorize(p->narrow, l, c);
		cholmod_dense *b = cholmod_ones(p->narrow->nrow, 1, CHOLMOD_REAL, c), *x = cholmod_solve(CHOLMOD_A, l, b, c);
		cholmod_free_dense(&b, c);
		cholmod_free_dense(&x, c);
	}
	int ok = c->status == CHOLMOD_OK;
	cholmod_free_factor(&l, c);
	return ok ? c->lnz : -1;
}

static double run_klu(problem *p, int again, double *x) {
	cholmod_sparse *a = p->narrow;
	int n = a->nrow;
	if (again) {
		klu_refactor(a->p, a->i, a->x, p->symbolic, p->numeric, &p->klu);
	} else {
		free_lu(p);
		p->symbolic = klu_analyze(n, a->p, a->i, &p->klu);
		p->numeric = klu_factor(a->p, a->i, a->x, p->symbolic, &p->klu);
	}
	if (p->klu.status != KLU_OK) return -1;
	for (int i = 0; i < n; i++) x[i] = 1;
	klu_solve(p->symbolic, p->numeric, n, 1, x, &p->klu);
	return (double)p->numeric->lnz + p->numeric->unz - n + p->numeric->nzoff;
}

static double run_spqr(problem *p) {
	cholmod_common *c = &p->wide_common;
	cholmod_dense *b = cholmod_l_ones(p->wide->nrow, 1, CHOLMOD_REAL, c), *x = SuiteSparseQR_C_backslash_default(p->wide, b, c);
	int ok = x != NULL;
	cholmod_l_free_dense(&b, c);
	cholmod_l_free_dense(&x, c);
	return ok ? c->SPQR_istat[0] : -1;
}
*/
import "C"

import (
	"errors"

	"github.com/godpp/godpp/policy"
	"github.com/godpp/godpp/solver/sparse"
)

// CHOLMOD's orderings.
const (
	cholmodDefault = 0
	cholmodAMD     = C.CHOLMOD_AMD
	cholmodMETIS   = C.CHOLMOD_METIS
)

// A peer is SuiteSparse at work on one matrix.
type peer struct {
	problem *C.problem
	x       []C.double
}

func newPeer(a *sparse.CSR[float64]) (*peer, error) {
	columns, err := sparse.ToCSC(policy.Par, a)
	if err != nil {
		return nil, err
	}
	rows, cols := a.Dims()
	offsets, indices, values := columns.Arrays()
	widen := func(s []int) *C.wide {
		out := make([]C.wide, len(s))
		for k, v := range s {
			out[k] = C.wide(v)
		}
		return &out[0]
	}
	return &peer{C.problem_new(C.int(rows), C.int(cols), widen(offsets), widen(indices), (*C.double)(&values[0])), make([]C.double, rows)}, nil
}

func (p *peer) free() { C.problem_free(p.problem) }

func entries(n C.double) (int64, error) {
	if n < 0 {
		return 0, errors.New("SuiteSparse failed")
	}
	return int64(n), nil
}

func (p *peer) analyze(ordering C.int) run {
	return func() (int64, error) { return entries(C.run_cholmod(p.problem, ordering, 0)) }
}

func (p *peer) cholesky(ordering C.int) run {
	return func() (int64, error) { return entries(C.run_cholmod(p.problem, ordering, 1)) }
}

func (p *peer) lu() (int64, error)       { return entries(C.run_klu(p.problem, 0, &p.x[0])) }
func (p *peer) refactor() (int64, error) { return entries(C.run_klu(p.problem, 1, &p.x[0])) }
func (p *peer) qr() (int64, error)       { return entries(C.run_spqr(p.problem)) }
