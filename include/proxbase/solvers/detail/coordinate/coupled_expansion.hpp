#pragma once

#include "proxbase/linalg/dense/cholesky.hpp"
#include "proxbase/solvers/detail/coordinate/expansion.hpp"

namespace proxbase::solvers {

/// The expansion of a loss whose Hessian in η is known only by its products, or differs between the
/// responses.
///
/// A sweep descends on a diagonal bound of that Hessian, so a step costs one column. One product
/// then corrects the gradient, and Newton steps use the Hessian itself.
class CoupledExpansion final : public Expansion {
 public:
  CoupledExpansion(const LinearModel& model, bool profiled)
      : Expansion(model),
        profiled_(profiled),
        centers_(profiled || model.ignores_means()),
        is_shift_invariant_(model.is_shift_invariant()) {}

  void set_hessian(PredictorHessian hessian) override {
    hessian_ = std::move(hessian);
    totals_ = hessian_.diagonal().colwise().sum().transpose();
    total_ = totals_.sum() / static_cast<double>(std::max<Index>(width_, 1));
    ready_ = 0;
    if (profiled_) factor_intercepts();
  }

  void retain(Columns::Slots kept) override {
    columns_.retain(kept);
    ready_ = 0;
  }

  void set_gradient(const Matrix& theta, EntryList entries, bool /*may_build_gram*/) override {
    prepare(entries);
    state_ = theta;
    center_intercepts_ = profile(state_);
    gain_ = -center_intercepts_.dot(theta.colwise().sum());
    sums_.setZero(width_);
  }

  [[nodiscard]] double slope(const Entry& e) const override {
    return columns_.dot(e.slot, &state_(0, e.response)) - mean(e) * sums_[e.response];
  }

  [[nodiscard]] double diagonal(const Entry& e) const override {
    return diagonals_(e.response, e.slot);
  }

  [[nodiscard]] double operator()(const Entry& a, const Entry& b) const override {
    if (a.response != b.response) return 0;
    if (a.slot == b.slot) return diagonal(a);
    column_.setZero(n_);
    columns_.axpy(a.slot, 1, curvatures(a), column_.data());
    return columns_.dot(b.slot, column_.data()) - mean(a) * mean(b) * totals_[a.response];
  }

  void move(const Entry& e, double change) override {
    if (change == 0) return;
    if (moved_.empty()) before_ = state_;
    moved_.push_back(e);
    moves_.push_back(change);
    columns_.axpy(e.slot, change, curvatures(e), &state_(0, e.response));
    sums_[e.response] += change * mean(e) * totals_[e.response];
  }

  void end_sweep() override {
    if (moved_.empty()) return;
    find_image(moved_, Vector::Map(moves_.data(), std::ssize(moves_)));
    state_ = before_ + image_;
    sums_.setZero();
    moved_.clear();
    moves_.clear();
  }

  void slopes(EntryList entries, Vector& out) override {
    read(state_, entries, out);
    for (Index i = 0; i < out.size(); ++i) out[i] -= mean(entries[i]) * sums_[entries[i].response];
  }

  double propose(EntryList entries, const Vector& changes) override {
    find_image(entries, changes);
    // Both have columns that sum to zero if there are intercepts, so theirs add nothing.
    return eta_.cwiseProduct(state_ + image_ / 2).sum();
  }

  void accept() override { state_ += image_; }

  void multiply(EntryList entries, const Vector& v, Vector& out) override {
    find_image(entries, v);
    read(image_, entries, out);
  }

  void intercept_changes(EntryList entries, const Vector& changes, Vector& out) override {
    out = profiled_ ? Vector(center_intercepts_ + find_image(entries, changes))
                    : Vector::Zero(width_);
  }

  [[nodiscard]] double intercept_gain() const override { return max(gain_, 0.0); }

 private:
  [[nodiscard]] double mean(const Entry& e) const { return means_(e.response, e.slot); }
  [[nodiscard]] const double* curvatures(const Entry& e) const {
    return &hessian_.diagonal()(0, e.response);
  }

  /// Finds the means and the curvatures of the entries that have come since the Hessian was set.
  void prepare(EntryList entries) {
    means_.conservativeResize(width_, count());
    diagonals_.conservativeResize(width_, count());
    diagonals_.rightCols(count() - ready_).setConstant(kNaN);
    ready_ = count();
    Vector found(std::ssize(entries));
    for (Index i = 0; i < found.size(); ++i) {
      const Entry& e = entries[i];
      found[i] = diagonal(e);
      if (!std::isnan(found[i])) continue;
      const double total = totals_[e.response];
      const double mean = means_(e.response, e.slot) =
          centers_ && total > 0 ? columns_.dot(e.slot, curvatures(e)) / total : 0;
      found[i] = unless_constant(columns_.spread(e.slot, curvatures(e), total, mean), mean, total);
    }
    LinearModel::fill_gaps(found);
    for (Index i = 0; i < found.size(); ++i)
      diagonals_(entries[i].response, entries[i].slot) = found[i];
  }

  /// Factors the Hessian among the intercepts.
  void factor_intercepts() {
    Matrix system(width_, width_);
    for (Index c = 0; c < width_; ++c) {
      shifts_.setZero(n_, width_).col(c).setOnes();
      hessian_.multiply(shifts_, image_);
      system.col(c) = image_.colwise().sum().transpose();
    }
    // A shift of them all changes nothing, and this term rules it out.
    if (is_shift_invariant_ && total_ > 0)
      system += totals_ * (totals_ / totals_.sum()).transpose();
    system.diagonal().array() += 1e-14 * totals_.array() + 1e-300;
    has_factor_ = factor_.compute(linalg::MatrixView<double>{system.data(), width_, width_});
  }

  /// Adds to a gradient what the best change of the intercepts does to it, and returns that change.
  Vector profile(Matrix& gradient) {
    Vector change = Vector::Zero(width_);
    if (!profiled_ || !has_factor_) return change;
    change -= gradient.colwise().sum().transpose();
    factor_.solve(change.data());
    shifts_ = change.transpose().replicate(n_, 1);
    hessian_.multiply(shifts_, correction_);
    gradient += correction_;
    return change;
  }

  /// Finds how a move changes the gradient. Returns how it changes the best intercepts.
  Vector find_image(EntryList entries, const Vector& v) {
    predictor_change(entries, v, eta_);
    Vector shift = Vector::Zero(width_);
    for (Index i = 0; i < v.size(); ++i) shift[entries[i].response] -= v[i] * mean(entries[i]);
    if (centers_) eta_.rowwise() += shift.transpose();
    hessian_.multiply(eta_, image_);
    // Where the loss ignores the means, only damping can leave a sum, and it acts on centered
    // columns.
    if (centers_ && !profiled_ && total_ > 0) image_ -= image_.sum() / total_ * hessian_.diagonal();
    return shift + profile(image_);
  }

  /// Writes Xᵀ times a matrix at some entries, with the columns of each response together.
  void read(const Matrix& theta, EntryList entries, Vector& out) {
    out.resize(std::ssize(entries));
    for (Index c = 0; c < width_; ++c) {
      slots_.clear();
      for (const Entry& e : entries) {
        if (e.response == c) slots_.push_back(e.slot);
      }
      factors_.resize(slots_.size());
      columns_.dots(slots_, theta.col(c).data(), factors_.data());
      for (Index i = 0, next = 0; next < std::ssize(slots_); ++i) {
        if (entries[i].response == c) out[i] = factors_[next++];
      }
    }
  }

  bool profiled_;
  bool centers_;
  bool is_shift_invariant_;
  PredictorHessian hessian_;
  /// For each response, the sum of the diagonal bound, and for each slot too, the mean and the
  /// curvature of the column under it.
  Vector totals_;
  Matrix means_;
  Matrix diagonals_;
  linalg::Cholesky<double> factor_;
  bool has_factor_ = false;

  /// θ, and within a sweep the sums of its columns, which stand for the centering.
  Matrix state_;
  Vector sums_;
  Vector center_intercepts_;
  double gain_ = 0;
  /// θ before this sweep, and what has moved since.
  Matrix before_;
  std::vector<Entry> moved_;
  std::vector<double> moves_;

  /// The changes in η and θ that were last proposed.
  Matrix eta_;
  Matrix image_;
  Matrix shifts_;
  Matrix correction_;
  mutable Vector column_;
};

}  // namespace proxbase::solvers
