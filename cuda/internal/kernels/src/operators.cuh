// The built-in operators. Each is made from its neutral element, which changes
// nothing that it is combined with, and which tells min from max, and from or.
#pragma once
#include "base.cuh"

template <class T, bool isExact> struct Operator {
  using Value = T;
  using Carry = T;                         // a running result between tiles
  static constexpr bool exact = isExact;   // any order and grouping give the same bits
  static constexpr bool monotone = false;  // a scan must never step back by rounding
  T neutral;
};

template <class T> constexpr bool isInteger = T(1) / 2 == 0;

template <class T> struct CarryOfSum { using type = T; };
template <> struct CarryOfSum<f32> { using type = f64; };

template <class T> struct Sum : Operator<T, isInteger<T>> {
  using Carry = typename CarryOfSum<T>::type;
  static constexpr bool monotone = !isInteger<T>;
  template <class C> DEVICE C operator()(C a, C b) const { return a + b; }
};

template <class T> struct Prod : Operator<T, isInteger<T>> {
  DEVICE T operator()(T a, T b) const { return a * b; }
};

// Extreme is Go's min or max, for signed and unsigned integers alike.
template <class T> struct Extreme : Operator<T, true> {
  DEVICE T operator()(T a, T b) const {
    if constexpr (isInteger<T>) {
      return (a ^ this->neutral) > (b ^ this->neutral) ? a : b;
    } else {
      using U = Word<T>;
      U negate = bitCast<U>(this->neutral) & signBit<U>;
      U x = bitCast<U>(a) ^ negate, y = bitCast<U>(b) ^ negate;
      // Equal operands can differ only in the sign of zero, and or keeps a NaN a NaN.
      U least = asFloat(x) < asFloat(y) ? x : asFloat(y) < asFloat(x) ? y : x | y;
      return asFloat(least ^ negate);
    }
  }
};

// Logic is and, or or.
template <class T> struct Logic : Operator<T, true> {
  DEVICE T operator()(T a, T b) const { return (a & b) | ((a | b) & ~this->neutral); }
};

template <class T> struct Xor : Operator<T, true> {
  DEVICE T operator()(T a, T b) const { return a ^ b; }
};
