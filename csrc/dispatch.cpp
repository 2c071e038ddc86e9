#include "dispatch.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace edgefq {
namespace {

std::atomic<Isa>& selected() {
  static std::atomic<Isa> isa{static_cast<Isa>(instruction_sets().size() - 1)};
  return isa;
}

}  // namespace

std::vector<std::string> instruction_sets() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return {"sse2"};
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vnni"))
    return {"sse2", "avx2", "avx512"};
  return {"sse2", "avx2"};
#elif defined(__aarch64__)
#if defined(__linux__)
  if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) return {"neon", "dotprod"};
#endif
  return {"neon"};
#else
  return {"portable"};
#endif
}

void use_instruction_set(const std::string& name) {
  const auto names = instruction_sets();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::invalid_argument("this CPU cannot run " + name);
  selected() = static_cast<Isa>(found - names.begin());
}

Isa active_isa() { return selected(); }

}  // namespace edgefq
