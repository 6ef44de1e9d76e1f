#pragma once

// Matrices that must be symmetric and positive semidefinite.

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/linalg/operators/diagonalized.hpp"
#include "proxbase/linalg/partial/largest_eigenvalue.hpp"

namespace proxbase {

namespace detail {

/// An entry aᵢⱼ of a matrix, and as its `image` the entry aⱼᵢ.
struct MirroredEntry {
  Index row;
  Index column;
  double value;
  double image;
};

/// The mean of an entry and its image, which must be no further apart than `tolerance`.
inline double symmetrized(std::string_view who, std::string_view name, const MirroredEntry& entry,
                          double tolerance) {
  if (abs(entry.value - entry.image) > tolerance) {
    fail(who, name, " must be symmetric, but holds ", entry.value, " at ",
         Shape{entry.row, entry.column}, " and ", entry.image, " at ",
         Shape{entry.column, entry.row});
  }
  return entry.value / 2 + entry.image / 2;
}

/// The sparse n × n matrix of `value_of(entry)`, where entries in the same place add up.
inline LinearOperator assemble(Index n, std::vector<MirroredEntry> entries,
                               FunctionRef<double(const MirroredEntry&)> value_of) {
  const auto place = [](const MirroredEntry& entry) { return std::pair(entry.column, entry.row); };
  std::ranges::sort(entries, {}, place);
  SparseStorage<double, Index>::Builder matrix;
  auto next = entries.begin();
  for (Index column = 0; column < n; ++column) {
    while (next != entries.end() && next->column == column) {
      MirroredEntry sum = *next;
      for (++next; next != entries.end() && place(*next) == place(sum); ++next) {
        sum.value += next->value;
        sum.image += next->image;
      }
      matrix.add(sum.row, value_of(sum));
    }
    matrix.end_line();
  }
  return LinearOperator(std::move(matrix).finish({{n, n}, Order::F}));
}

/// Validates a square matrix, and returns how far rounding may have taken it from symmetry.
inline double symmetry_tolerance(std::string_view who, std::string_view name,
                                 const LinearOperator& A) {
  if (A.rows() != A.cols()) fail(who, name, " must be square, got shape ", A.shape());
  A.validate(who, name);
  double largest = 0;
  if (!A.is_implicit())
    A.for_each_entry([&](Index, Index, double value) { largest = max(largest, abs(value)); });
  return std::sqrt(A.epsilon()) * largest;
}

/// The relative error in an entry that the checks forgive, enough for rounding to single precision.
inline constexpr double kDefiniteness = 1e-6;

inline void check_definite(std::string_view who, std::string_view name, bool holds) {
  if (!holds) fail(who, name, " must be positive semidefinite, but has a negative eigenvalue");
}

/// What is added to a diagonal entry before a matrix must have a Cholesky factor. Each row is
/// shifted at its own scale, so that a large row cannot hide a negative eigenvalue among the small
/// ones.
inline double definiteness_margin(double diagonal, Index n, double trace, double epsilon) {
  return kDefiniteness * min(static_cast<double>(n) * abs(diagonal), trace) + 8 * epsilon * trace +
         std::numeric_limits<double>::min();
}

/// Throws unless A has that factor.
inline void check_semidefinite(std::string_view who, std::string_view name,
                               linalg::MatrixView<const double> A, double epsilon) {
  const Index n = A.rows;
  double trace = 0;
  for (Index i = 0; i < n; ++i) trace += abs(A(i, i));
  OwnedMatrix shifted(n, n);
  linalg::copy<double>(shifted.view(), A);
  for (Index i = 0; i < n; ++i) shifted(i, i) += definiteness_margin(A(i, i), n, trace, epsilon);
  check_definite(who, name, linalg::Cholesky<double>().compute(shifted.view()));
}

/// Throws if a few hundred Lanczos steps show a negative eigenvalue. A sparse matrix is first
/// scaled to a unit diagonal, and passes at once if it is diagonally dominant.
inline void check_semidefinite(std::string_view who, std::string_view name, const LinearOperator& A,
                               double epsilon) {
  const Index n = A.rows();
  Eigen::VectorXd factors = Eigen::VectorXd::Ones(n);
  if (A.is_sparse() && n > 0) {
    Eigen::VectorXd diagonal = Eigen::VectorXd::Zero(n);
    Eigen::VectorXd others = diagonal;
    A.for_each_entry([&](Index i, Index j, double value) {
      (i == j ? diagonal : others)[i] += i == j ? value : abs(value);
    });
    if ((others.array() <= diagonal.array() * (1 + kDefiniteness)).all()) return;
    const double noise = 8 * epsilon * diagonal.lpNorm<1>() / kDefiniteness;
    factors = (diagonal.array().abs() + noise + std::numeric_limits<double>::min()).rsqrt();
  }
  Eigen::VectorXd scaled(n);
  const auto multiply = [&](const double* x, double* out) {
    scaled = factors.cwiseProduct(Eigen::Map<const Eigen::VectorXd>(x, n));
    A.multiply(Direction::Transposed, scaled.data(), out);
    Eigen::Map<Eigen::VectorXd>(out, n).array() *= factors.array();
  };
  check_definite(who, name, !shows_negative_eigenvalue(n, multiply, kDefiniteness));
}

/// Checks with two random vectors that a matrix known by its products is symmetric. Returns an
/// operator that uses the forward product in both directions.
inline LinearOperator implicit_symmetric(std::string_view who, std::string_view name,
                                         const LinearOperator& A) {
  const Index n = A.rows();
  const Eigen::VectorXd u = probe_vector(n);
  const Eigen::VectorXd v = u.reverse();
  Eigen::VectorXd Au(n);
  Eigen::VectorXd Av(n);
  A.multiply(Direction::Forward, u.data(), Au.data());
  A.multiply(Direction::Forward, v.data(), Av.data());
  if (!(abs(u.dot(Av) - v.dot(Au)) <=
        kDefiniteness * (Au.lpNorm<Eigen::Infinity>() + Av.lpNorm<Eigen::Infinity>()))) {
    fail(who, name, " must be symmetric and finite, but its products are not");
  }
  const auto forward = [A](Direction /*either*/, const double* x, double* out, Index width) {
    A.storage().add_products(Direction::Forward, x, out, width, {});
  };
  LinearOperator symmetric(std::make_shared<ImplicitStorage>(n, n, forward), A.origin());
  check_semidefinite(who, name, symmetric, A.epsilon());
  return symmetric;
}

}  // namespace detail

/// A dense copy of A, which may be asymmetric or indefinite only by rounding, made symmetric.
PROXBASE_NOINLINE inline OwnedMatrix dense_semidefinite(std::string_view who, std::string_view name,
                                                        const LinearOperator& given) {
  const LinearOperator A = given.is_implicit() ? given.copy() : given;
  const double tolerance = detail::symmetry_tolerance(who, name, A);
  const Index n = A.rows();
  OwnedMatrix dense(n, n);
  A.for_each_entry([&](Index i, Index j, double value) { dense(i, j) = value; });
  linalg::for_each_entry(n, n, true, [&](Index i, Index j) {
    dense(i, j) = dense(j, i) =
        detail::symmetrized(who, name, {i, j, dense(i, j), dense(j, i)}, tolerance);
  });
  detail::check_semidefinite(who, name, dense.view(), A.epsilon());
  return dense;
}

/// As `dense_semidefinite`, but a sparse matrix stays sparse, in compressed columns, and a matrix
/// that is known by its products is not copied.
PROXBASE_NOINLINE inline LinearOperator semidefinite(std::string_view who, std::string_view name,
                                                     const LinearOperator& A) {
  if (!A.is_sparse() && !A.is_implicit()) {
    std::vector<double> entries = dense_semidefinite(who, name, A).entries;
    const Layout layout{A.shape(), Order::F};
    // Single precision halves what a product reads, so it stays if it has lost nothing.
    const auto is_float = [](double v) { return static_cast<float>(v) == v; };
    if (A.epsilon() == kEpsilon<float> && std::ranges::all_of(entries, is_float))
      return LinearOperator(DenseStorage<float>::holding({entries.begin(), entries.end()}, layout));
    return LinearOperator::holding(std::move(entries), layout);
  }
  const double tolerance = detail::symmetry_tolerance(who, name, A);
  if (A.is_implicit()) return detail::implicit_symmetric(who, name, A);
  std::vector<detail::MirroredEntry> entries;
  A.for_each_entry([&](Index i, Index j, double value) {
    entries.push_back({i, j, value, 0});
    entries.push_back({j, i, 0, value});
  });
  LinearOperator symmetric = detail::assemble(A.rows(), std::move(entries), [&](const auto& entry) {
    return detail::symmetrized(who, name, entry, tolerance);
  });
  detail::check_semidefinite(who, name, symmetric, A.epsilon());
  return symmetric;
}

/// A copy of some rows of A and the same columns.
PROXBASE_NOINLINE inline LinearOperator principal_submatrix(const LinearOperator& A,
                                                            std::span<const Index> kept) {
  const Index n = std::ssize(kept);
  std::vector<Index> place(A.rows(), -1);
  for (Index i = 0; i < n; ++i) place[kept[i]] = i;
  OwnedMatrix dense(n, A.is_sparse() ? 0 : n);
  std::vector<detail::MirroredEntry> entries;
  A.copy_columns(kept).for_each_entry([&](Index i, Index j, double value) {
    if (place[i] < 0) return;
    A.is_sparse() ? entries.push_back({place[i], j, value, 0}) : void(dense(place[i], j) = value);
  });
  if (A.is_sparse())
    return detail::assemble(n, std::move(entries), [](const auto& entry) { return entry.value; });
  return LinearOperator::holding(std::move(dense.entries), {{n, n}, Order::F});
}

}  // namespace proxbase
