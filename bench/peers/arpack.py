"""Times ARPACK, through SciPy, on the problems of BenchmarkModes, at godpp's default tolerance."""

import time

import numpy as np
import scipy
from scipy import sparse
from scipy.sparse.linalg import eigs, eigsh

SIDE = 300
TOLERANCE = np.finfo(float).eps ** (2 / 3)


def line(wind=0.0, side=SIDE):
    return sparse.diags([-1 - wind, 2.0, -1 + wind], [-1, 0, 1], shape=(side, side))


def grid(wind=0.0, side=SIDE):
    return sparse.kronsum(line(wind, side), line(wind, side), format="csc")


masses = sparse.identity(SIDE) - line() / 6
stiffness = (sparse.kron(line(), masses) + sparse.kron(masses, line())).tocsc()
mass = sparse.kron(masses, masses, format="csr")
step = sparse.diags([-1.0, 1.0], [-1, 1], shape=(SIDE, SIDE))
radius = sparse.diags(0.05 / SIDE * (np.arange(SIDE) - SIDE // 2))
plain, wind, small = grid(), grid(0.01), grid(side=SIDE // 3).tocsr()
vortex = (plain + sparse.kron(radius, step) - sparse.kron(step, radius)).tocsc()

print("SciPy", scipy.__version__)
for name, solve in {
    "modes": lambda: eigsh(stiffness, 20, mass, sigma=0, tol=TOLERANCE),
    "symmetric": lambda: eigsh(plain, 20, sigma=0, tol=TOLERANCE),
    "wind": lambda: eigs(wind, 10, sigma=0, tol=TOLERANCE),
    "vortex": lambda: eigs(vortex, 10, sigma=0, tol=TOLERANCE),
    "largest": lambda: eigsh(small, 10, which="LA", tol=TOLERANCE),
}.items():
    times = []
    for _ in range(2):
        start = time.perf_counter()
        solve()
        times.append(time.perf_counter() - start)
    print(f"{name:10} {1e3 * min(times):5.0f} ms")
