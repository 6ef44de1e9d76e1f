#pragma once

#include "proxbase/solvers/detail/coordinate/columns.hpp"

namespace proxbase::solvers {

/// An entry of x in a working set.
struct Entry {
  Index flat;
  Index slot;
  Index response;
};

/// The second-order expansion of a LinearModel in the columns of a working set, and its gradient
/// as the point moves.
///
/// An intercept that is *profiled* is minimized out. That centers the columns on their means under
/// the curvatures of the rows, without changing them.
class Expansion {
 public:
  using EntryList = std::span<const Entry>;

  explicit Expansion(const LinearModel& model)
      : columns_(model.X()), n_(model.rows()), width_(model.width()) {}
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  virtual ~Expansion() = default;

  [[nodiscard]] const Columns& columns() const { return columns_; }
  /// Whether it keeps the gradient entry by entry, with the Gram matrix of the columns.
  [[nodiscard]] bool has_gram() const { return has_gram_; }
  /// The curvature along an intercept.
  [[nodiscard]] double total_curvature() const { return total_; }

  // After any of the next four, `set_gradient` must come before the gradient is used.

  virtual void set_hessian(PredictorHessian hessian) = 0;
  void add_columns(std::span<const Index> features) { columns_.add(features); }
  virtual void retain(Columns::Slots kept) = 0;

  /// Only for a model that is not coupled.
  void borrow_all_columns() {
    columns_.borrow_all();
    ready_ = 0;
    has_gram_ = false;
  }

  /// Moves the center of the expansion to a point whose θ is given. `entries` are all that may
  /// move.
  virtual void set_gradient(const Matrix& theta, EntryList entries, bool may_build_gram) = 0;

  // Costs count the multiplications of a product of a matrix and a vector. A product of two dense
  // matrices does several in that time.

  [[nodiscard]] double pass_cost(Index entries) const {
    return static_cast<double>(entries) * (30 + (has_gram_ ? count() : 2 * columns_.cost()));
  }

  [[nodiscard]] virtual double gram_cost() const { return kInfinity; }
  /// Whether a pass over the Gram matrix would cost no more than one over the columns, or little.
  [[nodiscard]] virtual bool gram_pays() const { return false; }
  virtual void switch_to_gram() {}

  // A sweep takes the next five. They may work on a bound from above of the expansion.

  [[nodiscard]] virtual double slope(const Entry& e) const = 0;
  /// The curvature along an entry, or a positive stand-in where there is none.
  [[nodiscard]] virtual double diagonal(const Entry& e) const = 0;
  /// An entry of the Hessian. Without the Gram matrix it costs a pass over a column.
  [[nodiscard]] virtual double operator()(const Entry& a, const Entry& b) const = 0;
  /// Updates the gradient after an entry has changed by `change`.
  virtual void move(const Entry& e, double change) = 0;
  /// The same for the entries of a group.
  virtual void move_group(EntryList entries, const Vector& changes) {
    for (Index i = 0; i < changes.size(); ++i) move(entries[i], changes[i]);
  }

  /// Makes the gradient that of the expansion itself again.
  virtual void end_sweep() {}

  virtual void slopes(EntryList entries, Vector& out) = 0;
  /// How much the expansion would change by a move of several entries, which `accept` then makes.
  virtual double propose(EntryList entries, const Vector& changes) = 0;
  virtual void accept() = 0;
  /// Writes the Hessian among some entries times v.
  virtual void multiply(EntryList entries, const Vector& v, Vector& out) = 0;

  /// Writes X times a move.
  void predictor_change(EntryList entries, const Vector& changes, Matrix& out) {
    out.resize(n_, width_);
    for (Index c = 0; c < width_; ++c) {
      pick(entries, changes, c);
      columns_.combine(slots_, factors_.data(), out.col(c).data());
    }
  }

  /// Writes how the best intercepts differ from those of the center, after a move from there.
  virtual void intercept_changes(EntryList entries, const Vector& changes, Vector& out) = 0;
  /// Twice the decrease that the intercepts alone can make from the center.
  [[nodiscard]] virtual double intercept_gain() const = 0;

 protected:
  [[nodiscard]] Index count() const { return columns_.count(); }

  /// Lists the slots and the values of one response, where those are not zero.
  void pick(EntryList entries, const Vector& values, Index response) {
    slots_.clear();
    factors_.clear();
    for (Index i = 0; i < values.size(); ++i) {
      if (entries[i].response != response || values[i] == 0) continue;
      slots_.push_back(entries[i].slot);
      factors_.push_back(values[i]);
    }
  }

  /// The curvature of a centered column, or where that is only rounding, of the column as it is.
  static double unless_constant(double curvature, double mean, double total) {
    return curvature > 1e-26 * mean * mean * total ? curvature : mean * mean * total;
  }

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): the two kinds share this state
  Columns columns_;
  Index n_;
  Index width_;
  double total_ = 0;
  bool has_gram_ = false;
  /// What is kept for each slot is known for those before this one.
  Index ready_ = 0;
  std::vector<Index> slots_;
  std::vector<double> factors_;
  // NOLINTEND(misc-non-private-member-variables-in-classes)
};

}  // namespace proxbase::solvers
