#pragma once

#include <pybind11/critical_section.h>

#include <list>

#include "convert.hpp"
#include "loans.hpp"

namespace proxbase::python {

/// A function, and the copies of it that were made for callers who found it in use.
struct Copies {
  AnyFunction original;
  Loans loans = {};
  bool is_leased = false;
  std::list<AnyFunction> spares = {};
};

/// What a Python function object holds. All its methods need the GIL. Where Python has none, they
/// guard the members by a critical section on the object, which is free in other builds.
class FunctionObject {
 public:
  /// The object behind `self`, which must be an instance.
  static FunctionObject& of(py::handle self);

  /// A new Python object of the class that belongs to `f`.
  static py::object wrap(const AnyFunction& f);

  static void initialize(py::handle self, const ClassEntry& entry, const py::tuple& arguments);

  /// The function stays alive for the caller, even if another thread builds it again.
  [[nodiscard]] std::shared_ptr<const AnyFunction> function() const;
  /// The same for a wrapper to copy, with any borrowed matrix as it is now.
  [[nodiscard]] AnyFunction lend();
  /// Of the last call, by whichever thread.
  [[nodiscard]] Convergence convergence() const;
  [[nodiscard]] bool is_users() const { return entry_ == nullptr; }
  [[nodiscard]] py::object parameter(std::size_t i);

  static inline PyTypeObject* type = nullptr;

  /// The sole use of the function's workspace for one call. A caller who finds it taken, by another
  /// thread or by one that a fork left behind, works on a spare copy, so nobody ever waits.
  class Lease {
   public:
    explicit Lease(FunctionObject& owner);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    const AnyFunction& operator*() const {
      return spare_.empty() ? copies_->original : spare_.front();
    }
    const AnyFunction* operator->() const { return &**this; }

    /// Records how an iteration went, and warns if the failures are more than they were.
    void report(Index failures) const {
      if ((*this)->traits().iterative) owner_.record(**this, failures);
    }

   private:
    FunctionObject& owner_;
    std::shared_ptr<Copies> copies_;
    std::list<AnyFunction> spare_;
  };

 private:
  void record(const AnyFunction& f, Index failures);

  void build(const ClassEntry& entry, const py::tuple& arguments);
  [[nodiscard]] std::shared_ptr<Copies> copies() const;
  /// The same, built again first if a matrix that the function borrows has new arrays.
  std::shared_ptr<Copies> current_copies();

  /// Shared with the leases, which a call that builds the function again must not disturb.
  std::shared_ptr<Copies> copies_;
  /// The Python object that holds this one.
  py::handle self_;
  Convergence convergence_;
  const ClassEntry* entry_ = nullptr;
};

/// Adds `prox`, `gradient` and the other oracles to the class.
void define_oracles(py::handle type);
void define_coordinate_oracles(py::handle type);
void define_smooth_oracles(py::handle type);

void define_solvers(py::module_& module);

py::object gradient_mapping(py::handle f, py::handle g, py::handle x, py::handle gamma);

}  // namespace proxbase::python
