// The part that every peer's harness shares.
//
// With no arguments a harness prints its library's version. With
//
//   TASK N LEAD_IN CALLS ARRAYS
//
// it maps ARRAYS files from descriptor 3 on, and for each line of its input
// makes LEAD_IN calls and then CALLS more, and prints the nanoseconds of those.
#pragma once

#include <sys/mman.h>
#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>
#include <vector>

[[noreturn]] inline void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::exit(1);
}

struct Problem {
  std::string task;
  size_t n;
  std::vector<void*> arrays;

  template <class T>
  T* array(size_t i) const { return static_cast<T*>(arrays.at(i)); }
};

// Only call is timed. Its argument counts the calls of a pass.
struct Task {
  std::function<void(size_t)> call;
  std::function<void()> before = [] {};
  std::function<void()> after = [] {};
};

// Each harness defines these. prepare returns no call for a task that it lacks.
std::string version();
Task prepare(const Problem& p);

inline std::string dotted(int major, int minor, int patch) {
  return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

// A Record has the layout of Highway's K64V64.
struct Record {
  uint64_t value, key;
  bool operator<(const Record& other) const { return key < other.key; }
};

// sorting gives each call n elements of its own.
template <class T, class Sort>
Task sorting(const Problem& p, Sort sort) {
  return {[=, data = p.array<T>(0), n = p.n](size_t k) { sort(data + k * n, data + (k + 1) * n); }};
}

template <class Sort>
Task sorting_keys(const Problem& p, Sort sort) {
  if (p.task == "sort/uint32") return sorting<uint32_t>(p, sort);
  if (p.task == "sort/uint64") return sorting<uint64_t>(p, sort);
  if (p.task == "sort/float64") return sorting<double>(p, sort);
  return {};
}

inline void* map_array(int descriptor) {
  struct stat file;
  if (fstat(descriptor, &file) != 0) fail("an array is missing");
  void* data = mmap(nullptr, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, descriptor, 0);
  if (data == MAP_FAILED) fail("an array cannot be mapped");
  return data;
}

int main(int argc, char** argv) {
  if (argc == 1) return std::puts(version().c_str()) < 0;
  if (argc != 6) fail("the arguments are TASK N LEAD_IN CALLS ARRAYS");
  Problem problem{argv[1], std::stoul(argv[2]), {}};
  const size_t lead_in = std::stoul(argv[3]), calls = std::stoul(argv[4]);
  for (int i = 0; i < std::stoi(argv[5]); i++) problem.arrays.push_back(map_array(3 + i));
  const Task task = prepare(problem);
  if (!task.call) fail("there is no task " + problem.task);

  while (std::getchar() == '\n') {
    task.before();
    for (size_t k = 0; k < lead_in; k++) task.call(k);
    const auto start = std::chrono::steady_clock::now();
    for (size_t k = 0; k < calls; k++) task.call(k);
    const std::chrono::nanoseconds elapsed = std::chrono::steady_clock::now() - start;
    task.after();
    std::printf("%lld\n", static_cast<long long>(elapsed.count()));
    std::fflush(stdout);
  }
}
