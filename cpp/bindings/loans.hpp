#pragma once

#include <algorithm>
#include <vector>

#include "gil.hpp"

namespace proxbase::python {

/// The arrays that a function has borrowed from SciPy matrices. SciPy replaces them when it changes
/// the pattern of a matrix, and the function must then be built again.
class Loans {
 public:
  /// While it lives, the loans of whatever this thread converts from Python are added to `loans`,
  /// and the functions that it converts to Python get those loans.
  class Scope {
   public:
    explicit Scope(Loans& loans) : outer_(std::exchange(current, &loans)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current = outer_; }

   private:
    Loans* outer_;
  };

  /// Those of the innermost Scope, or null.
  static inline thread_local Loans* current = nullptr;

  void add_matrix(const py::object& matrix) {
    for (const char* const name : {"data", "indices", "indptr"}) {
      const auto attribute = py::reinterpret_steal<py::object>(PyUnicode_InternFromString(name));
      loans_.push_back({matrix, attribute, matrix.attr(attribute)});
    }
  }

  void add(const Loans& others) {
    loans_.insert(loans_.end(), others.loans_.begin(), others.loans_.end());
  }

  [[nodiscard]] bool are_stale() const {
    return std::ranges::any_of(loans_, [](const Loan& loan) {
      return !loan.array.is(py::getattr(loan.matrix, loan.attribute));
    });
  }

 private:
  struct Loan {
    py::object matrix;
    py::object attribute;
    py::object array;
  };

  std::vector<Loan> loans_;
};

}  // namespace proxbase::python
