#pragma once

#include <memory>
#include <span>
#include <vector>

#include "proxbase/core/array/strided.hpp"
#include "proxbase/core/array/workspace.hpp"
#include "proxbase/core/parallel/function_ref.hpp"

namespace proxbase {

/// A set of row or column indices: a contiguous range, or a list.
struct Lines {
  Index first = 0;
  Index count = 0;
  const Index* listed = nullptr;

  static Lines of(std::span<const Index> list) { return {0, std::ssize(list), list.data()}; }

  [[nodiscard]] bool run_holds(Index i) const { return first <= i && i < first + count; }
  Index operator[](Index i) const { return listed ? listed[first + i] : first + i; }
  [[nodiscard]] Lines part(Index offset, Index size) const {
    return {first + offset, size, listed};
  }
};

/// The entries of a matrix in some rows and some columns.
struct Submatrix {
  Lines rows;
  Lines columns;
};

enum class Direction : std::uint8_t { Forward, Transposed };

/// The vector that a matrix multiplies.
struct Factor {
  // NOLINTNEXTLINE(google-explicit-constructor): a plain pointer means double precision
  Factor(const double* values, bool single = false) : values(values), single(single) {}

  [[nodiscard]] Factor with(const double* others) const { return {others, single}; }

  const double* values;
  /// Whether the values were floats, so that a float matrix may multiply them in single precision.
  bool single;
};

using EntryVisitor = FunctionRef<void(Index row, Index column, double value)>;

/// Whatever keeps borrowed memory alive.
using Owner = std::shared_ptr<const void>;

/// What is known of an operator between arrays, which are its vectors in C order.
struct ArrayMap {
  Shape domain;
  Shape image;
  /// A tight upper bound.
  double squared_norm = 0;
};

/// One way to hold a matrix. It never changes, and its methods may run on many threads at once.
/// Other code uses it through LinearOperator.
class MatrixStorage {
 public:
  struct Profile {
    Index rows;
    Index columns;
    /// The entries that a product reads.
    Index stored;
    /// Whether a Submatrix may leave out rows, and whether it may leave out columns.
    bool cuts_rows;
    bool cuts_columns;
    /// How many rows stay in the cache from one product to the next.
    Index cached_rows;
    /// The relative rounding of an entry.
    double epsilon = kEpsilon<double>;
    /// Whether the entries of a row lie together in a dense matrix, or those of a column.
    bool by_rows = true;
  };

  /// The product of a submatrix with x, which is to be added to `out`.
  struct Term {
    Submatrix part;
    Factor x;
    double* out;
  };

  explicit MatrixStorage(const Profile& profile) : profile_(profile) {}
  MatrixStorage(const MatrixStorage&) = delete;
  MatrixStorage& operator=(const MatrixStorage&) = delete;
  virtual ~MatrixStorage() = default;

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] Submatrix whole() const { return {{0, profile_.rows}, {0, profile_.columns}}; }

  [[nodiscard]] virtual std::optional<ArrayMap> array_map() const { return std::nullopt; }

  /// Adds the product of a submatrix, or of its transpose, with the vector x to `out`.
  virtual void add_product(Direction direction, const Submatrix& part, Factor x,
                           double* out) const = 0;

  /// Adds one product of each direction, which some matrices do faster together. Their rows and
  /// columns are runs, and neither writes what the other reads or writes.
  virtual void add_both_products(const Term& forward, const Term& transposed) const {
    add_product(Direction::Transposed, transposed.part, transposed.x, transposed.out);
    add_product(Direction::Forward, forward.part, forward.x, forward.out);
  }

  /// Adds the product of the whole matrix with the `width` columns of x to `out`, both in C order.
  virtual void add_products(Direction direction, Factor x, double* out, Index width,
                            const Workspace& workspace) const = 0;

  /// Calls `visit(i, j, value)` once on each entry that may not be zero in a run of rows.
  virtual void for_each_entry(Lines rows, EntryVisitor visit) const = 0;

  /// Adds Σᵢ weights[i] Xᵢⱼ² to each out[j].
  virtual void add_column_squares(const double* weights, double* out) const {
    for_each_entry(whole().rows,
                   [&](Index i, Index j, double value) { out[j] += weights[i] * value * value; });
  }

  /// A copy of distinct columns. The index after the last column stands for a column of ones.
  [[nodiscard]] virtual std::shared_ptr<const MatrixStorage> copy_columns(
      std::span<const Index> kept) const = 0;

  /// Throws if a product with the submatrix would read out of bounds.
  virtual void validate(std::string_view /*who*/, std::string_view /*name*/,
                        const Submatrix& /*part*/) const {}

 private:
  Profile profile_;
};

}  // namespace proxbase
