"""Times cuSOLVER, cuSPARSE and CuPy on the work of BenchmarkGPUDenseResident and BenchmarkGPUSparse."""

import statistics
import time

import cupy
import cupyx.cusparse
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy
import scipy.sparse
from cupy_backends.cuda.libs import cublas, cusolver


def row(name, work, prepare=lambda: None, steps=1):
    """Prints the median time of a step of work, after one run to warm up."""
    times = []
    for _ in range(8):
        prepare()
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        work()
        cupy.cuda.Device().synchronize()
        times.append((time.perf_counter() - start) / steps)
    print(f"{name}\t{1e3 * statistics.median(times[1:]):.3f} ms", flush=True)


def dense(n=8192):
    """The bare calls: in place, on a column-major matrix, with the workspace ready."""
    entries = cupy.asarray(numpy.random.default_rng(1).random((n, n)) - 0.5)
    spd = entries + entries.T
    cupy.fill_diagonal(spd, n)
    work, rhs = cupy.empty_like(entries), cupy.empty(n)
    pivots, info = cupy.empty(n, "int32"), cupy.empty(1, "int32")
    handle, a, lower = cupy.cuda.Device().cusolver_handle, work.data.ptr, cublas.CUBLAS_FILL_MODE_LOWER
    size = max(cusolver.dgetrf_bufferSize(handle, n, n, a, n), cusolver.dpotrf_bufferSize(handle, lower, n, a, n))
    space = cupy.empty(size)

    def load(matrix):
        work[...], rhs[...] = matrix, matrix[0]

    def solve():
        cusolver.dgetrf(handle, n, n, a, n, space.data.ptr, pivots.data.ptr, info.data.ptr)
        cusolver.dgetrs(handle, cublas.CUBLAS_OP_N, n, 1, a, n, pivots.data.ptr, rhs.data.ptr, n, info.data.ptr)

    row("solve", solve, lambda: load(entries))
    row("cholesky", lambda: cusolver.dpotrf(handle, lower, n, a, n, space.data.ptr, size, info.data.ptr), lambda: load(spd))
    row("substitute", lambda: cusolver.dpotrs(handle, lower, n, 1, a, n, rhs.data.ptr, n, info.data.ptr))


def sparse(side=200, products=20, steps=100):
    n, i = side**3, numpy.arange(side**3)
    strides = [1, side, side * side]
    links = [numpy.where(i // s % side < side - 1, -1.0, 0.0)[: n - s] for s in strides]
    host = scipy.sparse.diags([numpy.full(n, 6.0)] + links + links, [0] + strides + [-s for s in strides], format="csr")
    host.eliminate_zeros()
    a, b, y = cupyx.scipy.sparse.csr_matrix(host), cupy.ones(n), cupy.empty(n)
    row("mulvec", lambda: [cupyx.cusparse.spmv(a, b, y) for _ in range(products)], steps=products)
    row("cg", lambda: cupyx.scipy.sparse.linalg.cg(a, b, maxiter=steps), steps=steps)


dense()
sparse()
