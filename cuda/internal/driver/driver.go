// Package driver binds the CUDA driver, NVRTC, cuBLAS and cuSOLVER at run time.
//
// A library is a struct of functions, each tagged with its symbol. A test
// compares every signature and constant here with NVIDIA's headers.
package driver

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/godpp/godpp/device"
)

// These errors are documented in package cuda.
var (
	ErrNoGPU     = errors.New("no usable NVIDIA GPU")
	ErrNoLibrary = errors.New("a CUDA library is not installed")
	ErrFault     = errors.New("the GPU has faulted, and the process must be restarted to use CUDA again")
)

type (
	// A Handle is any of the opaque pointers.
	Handle uintptr
	// A Ptr is an address on the card.
	Ptr uint64
	// A Result is a CUresult. Zero is success.
	Result int32
)

// The constants of cuda.h.
const (
	ErrorInvalidValue         = 1
	ErrorOutOfMemory          = 2
	ErrorInvalidHandle        = 400
	ErrorNotFound             = 500
	ErrorNotReady             = 600
	ErrorLaunchOutOfResources = 701

	AttributeMultiprocessors = 16
	AttributeMajor           = 75
	AttributeMinor           = 76
	AttributeMaxShared       = 97

	FuncStaticShared     = 1
	FuncMaxDynamicShared = 8
	StreamNonBlocking    = 1
	EventDisableTiming   = 2
	CaptureRelaxed       = 2
	RegisterDeviceMap    = 2
)

// faults are the results after which, as cuda.h says, all further work fails: an illegal
// address or instruction, a failed assertion, a watchdog's timeout, and the like.
var faults = []Result{226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}

// API is the driver.
type API struct {
	Init             func(flags uint32) Result                       `c:"cuInit"`
	DriverGetVersion func(version *int32) Result                     `c:"cuDriverGetVersion"`
	GetErrorString   func(r Result, text **byte) Result              `c:"cuGetErrorString"`
	DeviceGetCount   func(count *int32) Result                       `c:"cuDeviceGetCount"`
	DeviceGet        func(dev *int32, ordinal int32) Result          `c:"cuDeviceGet"`
	DeviceGetName    func(name []byte, size, dev int32) Result       `c:"cuDeviceGetName"`
	DeviceTotalMem   func(bytes *uint64, dev int32) Result           `c:"cuDeviceTotalMem_v2"`
	DeviceAttribute  func(value *int32, attribute, dev int32) Result `c:"cuDeviceGetAttribute"`

	CtxCreate      func(ctx *Handle, flags uint32, dev int32) Result `c:"cuCtxCreate_v2"`
	CtxDestroy     func(ctx Handle) Result                           `c:"cuCtxDestroy_v2"`
	CtxPush        func(ctx Handle) Result                           `c:"cuCtxPushCurrent_v2"`
	CtxPop         func(ctx *Handle) Result                          `c:"cuCtxPopCurrent_v2"`
	CtxSynchronize func() Result                                     `c:"cuCtxSynchronize"`

	MemGetInfo        func(free, total *uint64) Result                              `c:"cuMemGetInfo_v2"`
	MemAlloc          func(p *Ptr, bytes uint64) Result                             `c:"cuMemAlloc_v2"`
	MemFree           func(p Ptr) Result                                            `c:"cuMemFree_v2"`
	HostRegister      func(host []byte, bytes uint64, flags uint32) Result          `c:"cuMemHostRegister_v2"`
	HostUnregister    func(host []byte) Result                                      `c:"cuMemHostUnregister"`
	HostDevicePointer func(p *Ptr, host []byte, flags uint32) Result                `c:"cuMemHostGetDevicePointer_v2"`
	CopyToDevice      func(dst Ptr, src []byte, bytes uint64, stream Handle) Result `c:"cuMemcpyHtoDAsync_v2"`
	CopyToHost        func(dst []byte, src Ptr, bytes uint64, stream Handle) Result `c:"cuMemcpyDtoHAsync_v2"`
	CopyOnDevice      func(dst, src Ptr, bytes uint64, stream Handle) Result        `c:"cuMemcpyDtoDAsync_v2"`
	Memset            func(dst Ptr, value byte, bytes uint64, stream Handle) Result `c:"cuMemsetD8Async"`

	StreamCreate      func(stream *Handle, flags uint32) Result       `c:"cuStreamCreate"`
	StreamSynchronize func(stream Handle) Result                      `c:"cuStreamSynchronize"`
	StreamQuery       func(stream Handle) Result                      `c:"cuStreamQuery"`
	StreamWaitEvent   func(stream, event Handle, flags uint32) Result `c:"cuStreamWaitEvent"`
	EventCreate       func(event *Handle, flags uint32) Result        `c:"cuEventCreate"`
	EventDestroy      func(event Handle) Result                       `c:"cuEventDestroy_v2"`
	EventRecord       func(event, stream Handle) Result               `c:"cuEventRecord"`
	EventQuery        func(event Handle) Result                       `c:"cuEventQuery"`
	EventSynchronize  func(event Handle) Result                       `c:"cuEventSynchronize"`
	EventElapsedTime  func(ms *float32, start, stop Handle) Result    `c:"cuEventElapsedTime"`

	BeginCapture     func(stream Handle, mode int32) Result                `c:"cuStreamBeginCapture_v2"`
	EndCapture       func(stream Handle, graph *Handle) Result             `c:"cuStreamEndCapture"`
	GraphInstantiate func(exec *Handle, graph Handle, flags uint64) Result `c:"cuGraphInstantiateWithFlags"`
	GraphDestroy     func(graph Handle) Result                             `c:"cuGraphDestroy"`
	GraphLaunch      func(exec, stream Handle) Result                      `c:"cuGraphLaunch"`
	GraphExecDestroy func(exec Handle) Result                              `c:"cuGraphExecDestroy"`

	ModuleLoadData    func(module *Handle, image []byte) Result                                                                                    `c:"cuModuleLoadData"`
	ModuleUnload      func(module Handle) Result                                                                                                   `c:"cuModuleUnload"`
	ModuleGetFunction func(f *Handle, module Handle, name string) Result                                                                           `c:"cuModuleGetFunction"`
	FuncGetAttribute  func(value *int32, attribute int32, f Handle) Result                                                                         `c:"cuFuncGetAttribute"`
	FuncSetAttribute  func(f Handle, attribute, value int32) Result                                                                                `c:"cuFuncSetAttribute"`
	FuncGetParamInfo  func(f Handle, index uint64, offset, size *uint64) Result                                                                    `c:"cuFuncGetParamInfo" optional:"since 12.4"`
	LaunchKernel      func(f Handle, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32, stream Handle, params, extra []*byte) Result `c:"cuLaunchKernel"`
}

// oldestDriver is CUDA 12.0, which the embedded PTX needs.
const oldestDriver = 12000

// Load returns the driver, initialized. Its error wraps ErrNoGPU.
var Load = sync.OnceValues(func() (*API, error) { return start(bind[API]("libcuda.so.1")) })

// start takes what bind returned. An old driver lacks symbols, but its age is the better reason to give.
func start(api *API, err error) (*API, error) {
	var version int32
	switch {
	case api.DriverGetVersion != nil && api.DriverGetVersion(&version) == 0 && version < oldestDriver:
		return nil, fmt.Errorf("%w: the driver is too old: it supports CUDA %d.%d, and 12.0 (release 525) is needed", ErrNoGPU, version/1000, version%1000/10)
	case err != nil:
		return nil, fmt.Errorf("%w: cannot load the driver: %w", ErrNoGPU, err)
	}
	if err := api.Err(api.Init(0)); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoGPU, err)
	}
	return api, nil
}

// Err returns the error for r, or nil.
func (api *API) Err(r Result) error {
	switch r {
	case 0:
		return nil
	case ErrorOutOfMemory:
		return device.ErrOutOfMemory
	}
	var text *byte
	api.GetErrorString(r, &text)
	err := fmt.Errorf("CUDA error %d: %s", r, goString(text))
	if slices.Contains(faults, r) {
		return fmt.Errorf("%w: %w", ErrFault, err)
	}
	return err
}
