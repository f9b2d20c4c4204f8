// Package native builds the harnesses of the C++ peers, and runs each as a
// process of its own, on memory that it shares with this one.
package native

import "strings"

// A Peer is a native library with its harness.
type Peer struct {
	Name          string
	source        string
	flags         []string // for the compiler and the linker
	environment   []string
	debian, conda string // the packages that hold it
}

// pinned keeps two spinning OpenMP threads from sharing a core.
var pinned = []string{"OMP_PROC_BIND=true"}

// The peers.
var (
	ThrustOMP  = &Peer{"Thrust OpenMP", "thrust.cc", []string{"-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_OMP"}, pinned, "libthrust-dev", "cccl"}
	ThrustTBB  = &Peer{"Thrust TBB", "thrust.cc", []string{"-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_TBB", "-ltbb"}, nil, "libthrust-dev libtbb-dev", "cccl tbb-devel"}
	ParUnseq   = &Peer{"std par_unseq", "std.cc", []string{"-DPOLICY=par_unseq", "-ltbb"}, nil, "libtbb-dev", "tbb-devel"}
	Unseq      = &Peer{"std unseq", "std.cc", []string{"-DPOLICY=unseq", "-ltbb"}, nil, "libtbb-dev", "tbb-devel"}
	Highway    = &Peer{"Highway", "highway.cc", []string{"-lhwy_contrib", "-lhwy"}, nil, "libhwy-dev", "libhwy"}
	IPS4o      = &Peer{"IPS4o", "ips4o.cc", []string{"-latomic"}, pinned, "libips4o-dev", ""}
	OpenBLAS   = &Peer{"OpenBLAS", "openblas.cc", []string{"-lopenblas"}, nil, "libopenblas-dev", "openblas"}
	FFTW       = &Peer{"FFTW", "fftw.cc", []string{"-lfftw3_omp", "-lfftw3f_omp", "-lfftw3", "-lfftw3f"}, pinned, "libfftw3-dev", "fftw"}
	Divsufsort = &Peer{"libdivsufsort", "divsufsort.cc", []string{"-ldivsufsort"}, nil, "libdivsufsort-dev", ""}
	DuckDB     = &Peer{"DuckDB", "duckdb.cc", []string{"-lduckdb"}, nil, "", "libduckdb-devel"}

	// CHOLMOD's own threads fight those of OpenBLAS, and it is faster without them.
	SuiteSparse = &Peer{
		"SuiteSparse", "suitesparse.cc", []string{"-I/usr/include/suitesparse", "-lspqr", "-lcholmod", "-lklu", "-lopenblas"},
		[]string{"OMP_THREAD_LIMIT=1"}, "libsuitesparse-dev libopenblas-dev", "suitesparse openblas",
	}

	UMFPACK = &Peer{"UMFPACK", "direct.cc", []string{"-DWITH_UMFPACK", "-I/usr/include/suitesparse", "-lumfpack", "-lopenblas"}, nil, "libsuitesparse-dev libopenblas-dev", "suitesparse openblas"}
	SuperLU = &Peer{"SuperLU", "direct.cc", []string{"-DWITH_SUPERLU", "-I/usr/include/superlu", "-lsuperlu", "-lopenblas"}, nil, "libsuperlu-dev libopenblas-dev", "superlu openblas"}
	MUMPS   = &Peer{"MUMPS", "direct.cc", []string{"-ldmumps_seq", "-lzmumps_seq", "-lopenblas"}, nil, "libmumps-seq-dev libopenblas-dev", "mumps-seq openblas"}

	All = []*Peer{ThrustOMP, ThrustTBB, ParUnseq, Unseq, Highway, IPS4o, OpenBLAS, FFTW, Divsufsort, DuckDB, SuiteSparse, UMFPACK, SuperLU, MUMPS}
)

// installation says how to get p.
func (p *Peer) installation() string {
	var ways []string
	if p.debian != "" {
		ways = append(ways, "`apt install g++ "+p.debian+"`")
	}
	if p.conda != "" {
		ways = append(ways, "`micromamba create -p DIR -c conda-forge "+p.conda+"` and then `-prefix DIR`")
	}
	return strings.Join(ways, ", or ")
}
