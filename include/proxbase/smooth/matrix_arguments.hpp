#pragma once

// What the constructors of the functions of a matrix share.

#include "proxbase/core/function/description.hpp"
#include "proxbase/linalg/operators/linear_operator.hpp"

namespace proxbase {

/// The Traits::cost of a function that multiplies by A.
inline double cost_per_entry(const LinearOperator& A) {
  return 1 + static_cast<double>(A.stored() + A.rows()) /
                 static_cast<double>(std::max<Index>(A.cols(), 1));
}

inline void require_a_row_each(std::string_view who, std::string_view name, const Shape& shape,
                               const LinearOperator& X) {
  if (shape[0] != X.rows())
    fail(who, name, " of shape ", shape, " and X of shape ", X.shape(), " must have as many rows");
}

/// A vector with a finite number for each row of X.
inline Parameter checked_responses(std::string_view who, std::string_view name,
                                   const Parameter& given, const LinearOperator& X) {
  if (given.shape().rank() != 1) fail(who, name, " must be a vector, got shape ", given.shape());
  require_a_row_each(who, name, given.shape(), X);
  return kFinite.check(who, name, given);
}

/// The `count` values of a parameter that is a number, or has one for each `thing`.
inline std::vector<double> one_for_each(std::string_view who, std::string_view name,
                                        const Parameter& given, Index count, std::string_view thing,
                                        const Requirement& requirement) {
  if (!given.shape().broadcasts_to({count})) {
    fail(who, name, " must be a number or one for each ", thing, ", of shape ", Shape{count},
         ", got shape ", given.shape());
  }
  requirement.check(who, name, given);
  const std::span<const double> values = given.values();
  return std::ssize(values) == count ? std::vector(values.begin(), values.end())
                                     : std::vector(count, values[0]);
}

}  // namespace proxbase
