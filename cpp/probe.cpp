// Tells which instruction sets this machine can run. It is built without any, so it runs anywhere.

#include <Python.h>

namespace {

/// 0 for the baseline, 1 for x86-64-v3, 2 for x86-64-v4. The compiler's check covers the operating
/// system's support for the wider registers too.
long highest_level() {
#if defined(__x86_64__) && defined(__GNUC__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2")) {
    return 0;
  }
  const bool v4 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                  __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
  return v4 ? 2 : 1;
#else
  return 0;
#endif
}

PyModuleDef definition{
    PyModuleDef_HEAD_INIT, "_probe", nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr};

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python fixes the name
PyMODINIT_FUNC PyInit__probe() {
  PyObject* module = PyModule_Create(&definition);
  if (module != nullptr && PyModule_AddIntConstant(module, "highest_level", highest_level()) < 0)
    Py_CLEAR(module);
  return module;
}
