// The atomic operations of packages device and sync/atomic. This is a part of go1.cuh.
//
// Go's are sequentially consistent, which takes fences here. A function that never looks at
// the result of one cannot tell, so it is translated with ordered false, and has none.
#pragma once

namespace go::atomic {

template <class T> constexpr bool isFloat = T(1) / 2 != 0;

template <bool ordered> struct Fences {
  const void* p;
  GO_FUNC Fences(const void* p) : p(p) { fence(); }
  GO_FUNC ~Fences() { fence(); }
  GO_FUNC void fence() {
#if defined(__CUDACC__) && !defined(GO_TRUSTED)
    if (ordered) __isShared(p) ? __threadfence_block() : __threadfence();
#endif
  }
};

template <class W> GO_FUNC W swapIfEqual(W* p, W expected, W v) {
#ifdef __CUDACC__
  return atomicCAS(p, expected, v);
#else
  return __sync_val_compare_and_swap(p, expected, v);
#endif
}

// update sets *p to f(*p), and returns the old value. W is the unsigned type of T's size.
template <class T, class W = Wrapping<T>, class F> GO_FUNC T update(T* p, F f) {
  for (W old = *(volatile W*)p;;) {
    const W v = bitCast<W>(T(f(bitCast<T>(old)))), seen = v == old ? old : swapIfEqual((W*)p, old, v);
    if (seen == old) return bitCast<T>(old);
    old = seen;
  }
}

// GO_ATOMIC defines an operation by the new value, and by the card's own instruction for when that means the same.
#ifdef __CUDACC__
#define GO_INSTRUCTION(...) __VA_ARGS__
#else
#define GO_INSTRUCTION(...)
#endif
#define GO_ATOMIC(name, value, ...)                           \
  template <bool ordered, class T> GO_FUNC T name(T* p, T v) { \
    using W [[maybe_unused]] = Wrapping<T>;                   \
    const Fences<ordered> fences(p);                          \
    GO_INSTRUCTION(__VA_ARGS__);                              \
    return update(p, [=](T old) { return value; });           \
  }

template <class T> GO_FUNC T sum(T a, T b) {
  if constexpr (isFloat<T>) return a + b;
  else return add(a, b);
}

// The instruction for an f32 flushes subnormals to zero, which cannot matter beside a v of 2^-100 or more.
GO_ATOMIC(Add, sum(old, v), if constexpr (!isFloat<T>) return T(atomicAdd((W*)p, W(v)));
          else if (sizeof(T) == 8 || !(::fabsf(v) < 0x1p-100f)) return atomicAdd(p, v))
GO_ATOMIC(Exchange, v, return bitCast<T>(atomicExch((W*)p, bitCast<W>(v))))
GO_ATOMIC(Min, go::min(old, v), if constexpr (!isFloat<T>) return atomicMin(p, v))
GO_ATOMIC(Max, go::max(old, v), if constexpr (!isFloat<T>) return atomicMax(p, v))
GO_ATOMIC(And, old & v, return T(atomicAnd((W*)p, W(v))))
GO_ATOMIC(Or, old | v, return T(atomicOr((W*)p, W(v))))
GO_ATOMIC(Xor, old ^ v, return T(atomicXor((W*)p, W(v))))
GO_ATOMIC(Inc, old >= v ? 0 : old + 1, if constexpr (sizeof(T) == 4 && !isSigned<T>) return atomicInc(p, v))
GO_ATOMIC(Dec, old == 0 || old > v ? v : sub(old, T(1)), if constexpr (sizeof(T) == 4 && !isSigned<T>) return atomicDec(p, v))
#undef GO_ATOMIC
#undef GO_INSTRUCTION

template <bool ordered, class T> GO_FUNC T Sub(T* p, T v) {
  if constexpr (isFloat<T>) return Add<ordered>(p, -v);
  else return Add<ordered>(p, neg(v));
}

template <bool ordered, class T> GO_FUNC T Load(T* p) {
  const Fences<ordered> fences(p);
  return *(volatile T*)p;
}

template <bool ordered, class T> GO_FUNC void Store(T* p, T v) { Exchange<ordered>(p, v); }

template <bool ordered, class T> GO_FUNC T CAS(T* p, T expected, T v) {
  using W = Wrapping<T>;
  const Fences<ordered> fences(p);
  return bitCast<T>(swapIfEqual((W*)p, bitCast<W>(expected), bitCast<W>(v)));
}

// These two are sync/atomic's Add and CompareAndSwap.
template <bool ordered, class T> GO_FUNC T AddAndGet(T* p, T v) { return add(Add<ordered>(p, v), v); }
template <bool ordered, class T> GO_FUNC bool CompareAndSwap(T* p, T expected, T v) { return CAS<ordered>(p, expected, v) == expected; }

}  // namespace go::atomic
