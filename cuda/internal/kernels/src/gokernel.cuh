// The entry point of a kernel of package gokernel, whose comment says what is left out here.
#pragma once
#define GO_BLOCK 256, 1, 1
#define GO_TRUSTED
#pragma nv_diag_suppress declared_but_not_referenced  // as a named result may be
#include "go1_device.cuh"

// The translated Go is in the namespace name_source.
#define GO_KERNEL(name)                                                                                   \
  extern "C" __global__ __launch_bounds__(256) void name(const name##_source::Function kernel) {          \
    go::Fault unused{};                                                                                   \
    kernel(unused, go::device::Thread{});                                                                 \
  }
