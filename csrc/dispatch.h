// Each kernel is written once, as loops that vectorise, and compiled for every instruction set.
#pragma once

#include <string>
#include <vector>

namespace edgefq {

#if defined(__aarch64__)
enum class Isa { baseline, dotprod };
#define EDGEFQ_DOTPROD "arch=armv8.2-a+dotprod"
#else
enum class Isa { baseline, avx2, avx512 };
#endif

// The sets that this CPU runs, slowest first. The baseline is NEON on Arm and SSE2 on x86.
std::vector<std::string> instruction_sets();
void use_instruction_set(const std::string& name);
Isa active_isa();

// `flatten` inlines the whole kernel into a function built for one set. Unlike per-file compiler
// flags, that cannot leak a wide instruction into an inline function that the linker shares.
#if defined(__x86_64__)
#define EDGEFQ_AVX2 "avx2,fma"
#define EDGEFQ_AVX512 "avx512f,avx512bw,avx512dq,avx512vl,avx512vnni,avx2,fma"

template <class Kernel>
__attribute__((target(EDGEFQ_AVX2), flatten)) void run_avx2(const Kernel& kernel) {
  kernel();
}

template <class Kernel>
__attribute__((target(EDGEFQ_AVX512), flatten)) void run_avx512(const Kernel& kernel) {
  kernel();
}
#endif

template <class Kernel>
void dispatch(const Kernel& kernel) {
#if defined(__x86_64__)
  const Isa isa = active_isa();
  if (isa == Isa::avx512) return run_avx512(kernel);
  if (isa == Isa::avx2) return run_avx2(kernel);
#endif
  kernel();
}

}  // namespace edgefq
