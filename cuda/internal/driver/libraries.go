package driver

import (
	"fmt"
	"sync"
)

// A Status is the result of a call to NVRTC, cuBLAS or cuSOLVER. Zero is success.
type Status int32

// The constants of nvrtc.h, library_types.h, cublas_api.h and cusolver_common.h.
const (
	NVRTCInvalidOption = 5
	NVRTCCompilation   = 6
	NVRTCNoBuiltins    = 7

	Float32 = 0
	Float64 = 1

	AsIs       = 0
	Transposed = 1
	Lower      = 0
	Upper      = 1
	Left       = 0
	NonUnit    = 0
	Unit       = 1
	Right      = 1

	NoVectors = 0
	Vectors   = 1

	BLASAllocFailed   = 3
	SolverAllocFailed = 2
)

// NVRTC is the run-time compiler.
type NVRTC struct {
	CreateProgram  func(program *Handle, source, name string, count int32, headers, names []*byte) Status `c:"nvrtcCreateProgram"`
	DestroyProgram func(program *Handle) Status                                                           `c:"nvrtcDestroyProgram"`
	CompileProgram func(program Handle, count int32, options []*byte) Status                              `c:"nvrtcCompileProgram"`
	LogSize        func(program Handle, size *uint64) Status                                              `c:"nvrtcGetProgramLogSize"`
	Log            func(program Handle, log []byte) Status                                                `c:"nvrtcGetProgramLog"`
	CubinSize      func(program Handle, size *uint64) Status                                              `c:"nvrtcGetCUBINSize"`
	Cubin          func(program Handle, cubin []byte) Status                                              `c:"nvrtcGetCUBIN"`
	PTXSize        func(program Handle, size *uint64) Status                                              `c:"nvrtcGetPTXSize"`
	PTX            func(program Handle, ptx []byte) Status                                                `c:"nvrtcGetPTX"`
	NumArchs       func(count *int32) Status                                                              `c:"nvrtcGetNumSupportedArchs"`
	Archs          func(capabilities []int32) Status                                                      `c:"nvrtcGetSupportedArchs"`
	Version        func(major, minor *int32) Status                                                       `c:"nvrtcVersion"`
}

// BLAS is cuBLAS in one precision, whose letter replaces the ? in a symbol. A scalar is passed as its bytes.
type BLAS struct {
	Create    func(h *Handle) Status        `c:"cublasCreate_v2"`
	Destroy   func(h Handle) Status         `c:"cublasDestroy_v2"`
	SetStream func(h, stream Handle) Status `c:"cublasSetStream_v2"`

	Gemm func(h Handle, opA, opB, m, n, k int32, alpha []byte, a Ptr, lda int32, b Ptr, ldb int32, beta []byte, c Ptr, ldc int32) Status `c:"cublas?gemm_v2"`
	Geam func(h Handle, opA, opB, m, n int32, alpha []byte, a Ptr, lda int32, beta []byte, b Ptr, ldb int32, c Ptr, ldc int32) Status    `c:"cublas?geam"`
	Dgmm func(h Handle, side, m, n int32, a Ptr, lda int32, x Ptr, incx int32, c Ptr, ldc int32) Status                                  `c:"cublas?dgmm"`
	Trmm func(h Handle, side, part, op, diagonal, m, n int32, alpha []byte, a Ptr, lda int32, b Ptr, ldb int32, c Ptr, ldc int32) Status `c:"cublas?trmm_v2"`
	Trsm func(h Handle, side, part, op, diagonal, m, n int32, alpha []byte, a Ptr, lda int32, b Ptr, ldb int32) Status                   `c:"cublas?trsm_v2"`
	Syrk func(h Handle, part, op, n, k int32, alpha []byte, a Ptr, lda int32, beta []byte, c Ptr, ldc int32) Status                      `c:"cublas?syrk_v2"`
	Trsv func(h Handle, part, op, diagonal, n int32, a Ptr, lda int32, x Ptr, incx int32) Status                                         `c:"cublas?trsv_v2"`

	// A batch is an array of addresses on the card.
	GetrfBatched func(h Handle, n int32, a Ptr, lda int32, pivots, infos Ptr, count int32) Status                                     `c:"cublas?getrfBatched"`
	GetrsBatched func(h Handle, op, n, nrhs int32, a Ptr, lda int32, pivots, b Ptr, ldb int32, info *int32, count int32) Status       `c:"cublas?getrsBatched"`
	GelsBatched  func(h Handle, op, m, n, nrhs int32, a Ptr, lda int32, b Ptr, ldb int32, info *int32, infos Ptr, count int32) Status `c:"cublas?gelsBatched"`
}

// Solver is cuSOLVER's generic interface, whose sizes have 64 bits. A type is Float32 or
// Float64, and zero params choose the default algorithm.
type Solver struct {
	Create    func(h *Handle) Status        `c:"cusolverDnCreate"`
	Destroy   func(h Handle) Status         `c:"cusolverDnDestroy"`
	SetStream func(h, stream Handle) Status `c:"cusolverDnSetStream"`

	PotrfSize func(h, params Handle, part int32, n int64, aType int32, a Ptr, lda int64, computeType int32, deviceBytes, hostBytes *uint64) Status                                          `c:"cusolverDnXpotrf_bufferSize"`
	Potrf     func(h, params Handle, part int32, n int64, aType int32, a Ptr, lda int64, computeType int32, device Ptr, deviceBytes uint64, host []byte, hostBytes uint64, info Ptr) Status `c:"cusolverDnXpotrf"`

	GetrfSize func(h, params Handle, m, n int64, aType int32, a Ptr, lda int64, computeType int32, deviceBytes, hostBytes *uint64) Status                                                      `c:"cusolverDnXgetrf_bufferSize"`
	Getrf     func(h, params Handle, m, n int64, aType int32, a Ptr, lda int64, pivots Ptr, computeType int32, device Ptr, deviceBytes uint64, host []byte, hostBytes uint64, info Ptr) Status `c:"cusolverDnXgetrf"`

	GeqrfSize func(h, params Handle, m, n int64, aType int32, a Ptr, lda int64, tauType int32, tau Ptr, computeType int32, deviceBytes, hostBytes *uint64) Status                                          `c:"cusolverDnXgeqrf_bufferSize"`
	Geqrf     func(h, params Handle, m, n int64, aType int32, a Ptr, lda int64, tauType int32, tau Ptr, computeType int32, device Ptr, deviceBytes uint64, host []byte, hostBytes uint64, info Ptr) Status `c:"cusolverDnXgeqrf"`

	SyevdSize func(h, params Handle, job, part int32, n int64, aType int32, a Ptr, lda int64, wType int32, w Ptr, computeType int32, deviceBytes, hostBytes *uint64) Status                                          `c:"cusolverDnXsyevd_bufferSize"`
	Syevd     func(h, params Handle, job, part int32, n int64, aType int32, a Ptr, lda int64, wType int32, w Ptr, computeType int32, device Ptr, deviceBytes uint64, host []byte, hostBytes uint64, info Ptr) Status `c:"cusolverDnXsyevd"`

	GesvdSize func(h, params Handle, jobU, jobVT int8, m, n int64, aType int32, a Ptr, lda int64, sType int32, s Ptr, uType int32, u Ptr, ldu int64, vtType int32, vt Ptr, ldvt int64, computeType int32, deviceBytes, hostBytes *uint64) Status                                          `c:"cusolverDnXgesvd_bufferSize"`
	Gesvd     func(h, params Handle, jobU, jobVT int8, m, n int64, aType int32, a Ptr, lda int64, sType int32, s Ptr, uType int32, u Ptr, ldu int64, vtType int32, vt Ptr, ldvt int64, computeType int32, device Ptr, deviceBytes uint64, host []byte, hostBytes uint64, info Ptr) Status `c:"cusolverDnXgesvd"`

	Typed Precisions[TypedSolver]
}

// TypedSolver is what cuSOLVER has only for each precision, with sizes of 32 bits.
type TypedSolver struct {
	SytrfSize    func(h Handle, n int32, a Ptr, lda int32, elements *int32) Status                                     `c:"cusolverDn?sytrf_bufferSize"`
	Sytrf        func(h Handle, part, n int32, a Ptr, lda int32, pivots, work Ptr, elements int32, info Ptr) Status    `c:"cusolverDn?sytrf"`
	PotrfBatched func(h Handle, part, n int32, a Ptr, lda int32, infos Ptr, count int32) Status                        `c:"cusolverDn?potrfBatched"`
	PotrsBatched func(h Handle, part, n, nrhs int32, a Ptr, lda int32, b Ptr, ldb int32, info Ptr, count int32) Status `c:"cusolverDn?potrsBatched"`
}

// SparseSolver is cuSOLVER's sparse factorizations in float64, and the little of cuSPARSE, which it loads, that they need.
type SparseSolver struct {
	Create        func(h *Handle) Status        `c:"cusolverSpCreate"`
	Destroy       func(h Handle) Status         `c:"cusolverSpDestroy"`
	SetStream     func(h, stream Handle) Status `c:"cusolverSpSetStream"`
	CreateLayout  func(layout *Handle) Status   `c:"cusparseCreateMatDescr"`
	DestroyLayout func(layout Handle) Status    `c:"cusparseDestroyMatDescr"`

	CreateCholesky  func(f *Handle) Status                                                                                                         `c:"cusolverSpCreateCsrcholInfo"`
	DestroyCholesky func(f Handle) Status                                                                                                          `c:"cusolverSpDestroyCsrcholInfo"`
	AnalyzeCholesky func(h Handle, n, entries int32, layout Handle, offsets, columns Ptr, f Handle) Status                                         `c:"cusolverSpXcsrcholAnalysis"`
	CholeskySize    func(h Handle, n, entries int32, layout Handle, values, offsets, columns Ptr, f Handle, factorBytes, workBytes *uint64) Status `c:"cusolverSpDcsrcholBufferInfo"`
	FactorCholesky  func(h Handle, n, entries int32, layout Handle, values, offsets, columns Ptr, f Handle, work Ptr) Status                       `c:"cusolverSpDcsrcholFactor"`
	CholeskyZero    func(h, f Handle, tolerance float64, column *int32) Status                                                                     `c:"cusolverSpDcsrcholZeroPivot"`
	SolveCholesky   func(h Handle, n int32, b, x Ptr, f Handle, work Ptr) Status                                                                   `c:"cusolverSpDcsrcholSolve"`

	CreateQR  func(f *Handle) Status                                                                                                            `c:"cusolverSpCreateCsrqrInfo"`
	DestroyQR func(f Handle) Status                                                                                                             `c:"cusolverSpDestroyCsrqrInfo"`
	AnalyzeQR func(h Handle, m, n, entries int32, layout Handle, offsets, columns Ptr, f Handle) Status                                         `c:"cusolverSpXcsrqrAnalysis"`
	QRSize    func(h Handle, m, n, entries int32, layout Handle, values, offsets, columns Ptr, f Handle, factorBytes, workBytes *uint64) Status `c:"cusolverSpDcsrqrBufferInfo"`
	LoadQR    func(h Handle, m, n, entries int32, layout Handle, values, offsets, columns Ptr, shift float64, f Handle) Status                  `c:"cusolverSpDcsrqrSetup"`
	FactorQR  func(h Handle, m, n, entries int32, b, x Ptr, f Handle, work Ptr) Status                                                          `c:"cusolverSpDcsrqrFactor"`
	QRZero    func(h, f Handle, tolerance float64, column *int32) Status                                                                        `c:"cusolverSpDcsrqrZeroPivot"`
	SolveQR   func(h Handle, m, n int32, b, x Ptr, f Handle, work Ptr) Status                                                                   `c:"cusolverSpDcsrqrSolve"`
}

// Precisions is a library for float32 and for float64.
type Precisions[L any] struct {
	Single L `letter:"S"`
	Double L `letter:"D"`
}

// For returns the library for floats of the given size.
func (p *Precisions[L]) For(bytes int) *L {
	if bytes == 4 {
		return &p.Single
	}
	return &p.Double
}

// These load a library of CUDA 13 or 12. Their errors wrap ErrNoLibrary.
var (
	LoadNVRTC  = library[NVRTC]("NVRTC", "libnvrtc.so.%d", 13, 12)
	LoadBLAS   = library[Precisions[BLAS]]("cuBLAS", "libcublas.so.%d", 13, 12)
	LoadSolver = library[Solver]("cuSOLVER", "libcusolver.so.%d", 12, 11)

	LoadSparseSolver = library[SparseSolver]("cuSOLVER with its sparse API", "libcusolver.so.%d", 12, 11)
)

func library[L any](name, file string, forCUDA13, forCUDA12 int) func() (*L, error) {
	return sync.OnceValues(func() (*L, error) {
		files := []string{fmt.Sprintf(file, forCUDA13), fmt.Sprintf(file, forCUDA12)}
		var version int32
		if api, err := Load(); err == nil && api.DriverGetVersion(&version) == 0 && version < 13000 {
			files = files[1:] // the newer one would load, and then fail
		}
		lib, err := bind[L](files...)
		if err != nil {
			return nil, fmt.Errorf("%w: install %s and what it depends on, or add their folder to LD_LIBRARY_PATH: %w", ErrNoLibrary, name, err)
		}
		return lib, nil
	})
}
