#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

namespace proxbase::python {

namespace py = pybind11;

// Once Python has begun to exit, it ends any daemon thread that asks for the GIL by unwinding its
// stack. That aborts the process at the first C++ destructor, so here the thread sleeps instead, as
// Python itself has it do from 3.14 on.

[[noreturn]] inline void sleep_until_exit() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

/// Calls a function of Python's C API that may ask for the GIL. Those throw nothing else.
template <class Action>
auto unless_exiting(const Action& action) noexcept {
  try {
    return action();
  } catch (...) {
    sleep_until_exit();
  }
}

/// Lets other Python threads run while it lives.
class WithoutGil {
 public:
  WithoutGil() : outer_(std::exchange(waiting, PyEval_SaveThread())) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() {
    unless_exiting([&] { PyEval_RestoreThread(std::exchange(waiting, outer_)); });
  }

  /// The state of this thread, while it has given up the GIL here.
  static inline thread_local PyThreadState* waiting = nullptr;

 private:
  PyThreadState* outer_;
};

/// Holds the GIL while it lives, on any thread.
class WithGil {
 public:
  WithGil() : released_(std::exchange(WithoutGil::waiting, nullptr)) {
    // PyGILState_Ensure must not be called after the interpreter is gone, as a long call may find.
    unless_exiting(
        [&] { released_ ? PyEval_RestoreThread(released_) : void(state_ = PyGILState_Ensure()); });
  }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  ~WithGil() {
    released_ ? void(WithoutGil::waiting = PyEval_SaveThread()) : PyGILState_Release(state_);
  }

 private:
  PyThreadState* released_;
  PyGILState_STATE state_{};
};

/// Guards what the GIL guards in other builds of Python, where it costs nothing. Python must not
/// run while it is held.
#ifdef Py_GIL_DISABLED
using MutexWithoutGil = std::mutex;
#else
struct MutexWithoutGil {
  void lock() {}
  void unlock() {}
};
#endif

/// A reference that C++ may copy and drop without the GIL.
inline std::shared_ptr<const py::object> shared_reference(const py::object& object) {
  return {new py::object(object), [](const py::object* reference) {
            const WithGil locked;
            delete reference;
          }};
}

/// Something to call that runs Python code, which gives up the GIL now and then.
struct Callable {
  py::object object;

  template <class... Arguments>
  py::object operator()(Arguments&&... arguments) const {
    const py::tuple packed = py::make_tuple(std::forward<Arguments>(arguments)...);
    PyObject* const result =
        unless_exiting([&] { return PyObject_CallObject(object.ptr(), packed.ptr()); });
    if (result == nullptr) throw py::error_already_set();
    return py::reinterpret_steal<py::object>(result);
  }
};

}  // namespace proxbase::python
