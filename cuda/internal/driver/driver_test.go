package driver

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/godpp/godpp/device"
)

func TestNoDriver(t *testing.T) {
	_, err := start(bind[API]("libgodpp-absent.so.1"))
	require.ErrorIs(t, err, ErrNoGPU)
	require.ErrorContains(t, err, "cannot load the driver")
}

func mock(version int32, initialized Result) *API {
	return &API{
		DriverGetVersion: func(v *int32) Result { *v = version; return 0 },
		Init:             func(uint32) Result { return initialized },
		GetErrorString:   func(_ Result, text **byte) Result { *text = CStrings([]string{"no device"})[0]; return 0 },
	}
}

func TestOldDriver(t *testing.T) {
	_, err := start(mock(11040, 0), errors.New("undefined symbol"))
	require.ErrorIs(t, err, ErrNoGPU)
	require.ErrorContains(t, err, "too old: it supports CUDA 11.4")

	_, err = start(mock(12000, 0), nil)
	require.NoError(t, err)
}

func TestDriverWithNoCard(t *testing.T) {
	_, err := start(mock(12040, 100), nil)
	require.ErrorIs(t, err, ErrNoGPU)
	require.ErrorContains(t, err, "CUDA error 100: no device")
	require.ErrorIs(t, mock(0, 0).Err(ErrorOutOfMemory), device.ErrOutOfMemory)
}

func TestFaultHasItsOwnError(t *testing.T) {
	require.ErrorIs(t, mock(0, 0).Err(700), ErrFault)
	require.ErrorContains(t, mock(0, 0).Err(700), "CUDA error 700")
	require.NotErrorIs(t, mock(0, 0).Err(ErrorLaunchOutOfResources), ErrFault)
}

func TestMissingLibrary(t *testing.T) {
	_, err := library[NVRTC]("NVRTC", "libgodpp-absent.so.%d", 13, 12)()
	require.ErrorIs(t, err, ErrNoLibrary)
	require.ErrorContains(t, err, "install NVRTC")
}

// headers returns the source that includes the named headers, and the flags that find them.
func headers(t *testing.T, names ...string) (text string, flags []string) {
	dirs := filepath.SplitList(os.Getenv("GODPP_CUDA_INCLUDE"))
	if len(dirs) == 0 {
		t.Skip("set GODPP_CUDA_INCLUDE to the folders that hold CUDA 12's headers")
	}
	for _, dir := range dirs {
		flags = append(flags, "-I"+dir)
	}
	for _, name := range names {
		text += "#include <" + name + ">\n"
	}
	return text, flags
}

// passing names the C++ matcher for a Go parameter.
func passing(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		if t.Elem().Size() == 1 {
			return "Bytes"
		}
		return fmt.Sprintf("PointerTo<%d, %t>", t.Elem().Size(), t.Elem().Kind() == reflect.Float32)
	case reflect.String:
		return "Bytes"
	case reflect.Float64:
		return "Double"
	default:
		return fmt.Sprintf("Value<%d>", t.Size())
	}
}

const matcher = `
#include <type_traits>
template <class T> using Target = std::remove_pointer_t<T>;
struct Bytes { template <class T> static constexpr bool is = std::is_pointer_v<T>; };
struct Double { template <class T> static constexpr bool is = std::is_same_v<T, double>; };
template <int size> struct Value { template <class T> static constexpr bool is = sizeof(T) == size && !std::is_floating_point_v<T>; };
template <int size, bool isFloat> struct PointerTo {
  template <class T> static constexpr bool is = std::is_pointer_v<T> && sizeof(Target<T>) == size && std::is_floating_point_v<Target<T>> == isFloat;
};
template <class... Go, class R, class... C> constexpr bool matches(R (*)(C...)) { return sizeof(R) == 4 && (Go::template is<C> && ...); }
`

// TestAgainstHeaders has a C++ compiler check each function's parameters, and each constant.
func TestAgainstHeaders(t *testing.T) {
	source, flags := headers(t, "cuda.h", "nvrtc.h", "cublas_v2.h", "cusolverDn.h", "cusolverSp_LOWLEVEL_PREVIEW.h")
	source += matcher
	for _, lib := range []any{API{}, NVRTC{}, Precisions[BLAS]{}, Solver{}, SparseSolver{}} {
		eachFunction(reflect.ValueOf(lib), "", func(symbol string, f reflect.Value, _ bool) {
			var params []string
			for param := range f.Type().Ins() {
				params = append(params, passing(param))
			}
			source += fmt.Sprintf("static_assert(matches<%s>(%s), %[2]q);\n", strings.Join(params, ", "), symbol)
			if symbol != "cuEventElapsedTime" { // its second version needs CUDA 12.8, and differs only in its errors
				source += fmt.Sprintf("#ifdef %s\n#error %[1]s has a newer version\n#endif\n", symbol)
			}
		})
	}
	for name, value := range map[string]int{
		"CUDA_ERROR_INVALID_VALUE": ErrorInvalidValue, "CUDA_ERROR_OUT_OF_MEMORY": ErrorOutOfMemory, "CUDA_ERROR_NOT_FOUND": ErrorNotFound, "CUDA_ERROR_NOT_READY": ErrorNotReady,
		"CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT":     AttributeMultiprocessors,
		"CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR": AttributeMajor, "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR": AttributeMinor,
		"CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES": FuncMaxDynamicShared, "CU_STREAM_NON_BLOCKING": StreamNonBlocking,
		"CU_EVENT_DISABLE_TIMING": EventDisableTiming, "CU_STREAM_CAPTURE_MODE_RELAXED": CaptureRelaxed, "CU_MEMHOSTREGISTER_DEVICEMAP": RegisterDeviceMap,
		"CUDA_ERROR_INVALID_HANDLE": ErrorInvalidHandle, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES": ErrorLaunchOutOfResources,
		"CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": AttributeMaxShared, "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES": FuncStaticShared,
		"NVRTC_ERROR_INVALID_OPTION": NVRTCInvalidOption, "NVRTC_ERROR_COMPILATION": NVRTCCompilation, "NVRTC_ERROR_BUILTIN_OPERATION_FAILURE": NVRTCNoBuiltins,
		"CUDA_R_32F": Float32, "CUDA_R_64F": Float64, "CUBLAS_DIAG_UNIT": Unit,
		"CUBLAS_OP_N": AsIs, "CUBLAS_OP_T": Transposed, "CUBLAS_FILL_MODE_LOWER": Lower, "CUBLAS_FILL_MODE_UPPER": Upper,
		"CUBLAS_SIDE_LEFT": Left, "CUBLAS_SIDE_RIGHT": Right, "CUSOLVER_EIG_MODE_NOVECTOR": NoVectors, "CUSOLVER_EIG_MODE_VECTOR": Vectors, "CUBLAS_DIAG_NON_UNIT": NonUnit,
		"CUBLAS_STATUS_ALLOC_FAILED": BLASAllocFailed, "CUSOLVER_STATUS_ALLOC_FAILED": SolverAllocFailed,
	} {
		source += fmt.Sprintf("static_assert(%s == %d);\n", name, value)
	}
	compiler := exec.Command("c++", append(flags, "-std=c++17", "-fsyntax-only", "-xc++", "-")...)
	compiler.Stdin = strings.NewReader(source)
	out, err := compiler.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// TestFaultsAgainstHeaders finds the results that cuda.h says no later work survives.
func TestFaultsAgainstHeaders(t *testing.T) {
	_, flags := headers(t)
	var header []byte
	for _, flag := range flags {
		text, _ := os.ReadFile(filepath.Join(strings.TrimPrefix(flag, "-I"), "cuda.h")) // only one folder has it
		header = append(header, text...)
	}
	var fatal []Result
	for _, match := range regexp.MustCompile(`(?:relaunched|must be[\s*]+reconstructed)[^/]*/\s*CUDA_ERROR_\w+\s*= (\d+)`).FindAllSubmatch(header, -1) {
		code, err := strconv.Atoi(string(match[1]))
		require.NoError(t, err)
		fatal = append(fatal, Result(code))
	}
	require.ElementsMatch(t, fatal, faults)
}
