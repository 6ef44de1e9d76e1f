#pragma once

#include "proxbase/solvers/detail/coordinate/expansion.hpp"

namespace proxbase::solvers {

/// The expansion whose Hessian is Xᵀ diag(h) X for every response, or a quadratic's own matrix.
///
/// It keeps the gradient either as θ, so that a move costs a column of X, or entry by entry with
/// the Gram matrix, so that a move costs a column of that.
class DiagonalExpansion final : public Expansion {
 public:
  DiagonalExpansion(const LinearModel& model, bool profiled, bool has_groups)
      : Expansion(model),
        is_regression_(model.is_regression()),
        is_quadratic_(model.is_quadratic()),
        profiled_(profiled),
        has_groups_(has_groups) {}

  void set_hessian(PredictorHessian hessian) override {
    h_ = hessian.diagonal();
    total_ = h_.sum();
    is_uniform_ = n_ > 0 && (h_.array() == h_[0]).all();
    ready_ = 0;
    has_gram_ = false;
  }

  void retain(Columns::Slots kept) override {
    columns_.retain(kept);
    ready_ = std::ranges::lower_bound(kept, ready_) - kept.begin();
    for (Index j = 0; j < ready_; ++j) {
      means_[j] = means_[kept[j]];
      diagonal_[j] = diagonal_[kept[j]];
      for (Index i = 0; has_gram_ && i < ready_; ++i) gram_(i, j) = gram_(kept[i], kept[j]);
    }
  }

  void set_gradient(const Matrix& theta, EntryList /*entries*/, bool may_build_gram) override {
    state_.resize(n_ + 1, width_);
    state_.topRows(n_) = theta;
    sums_ = profiled_ ? theta.colwise().sum().eval() : Eigen::RowVectorXd::Zero(width_);
    state_.row(n_) = sums_;
    // That of all of a tall X serves squares to the end, with no further pass over X.
    const bool is_cheap =
        gram_cost() <= 4 * pass_cost(count()) || (is_quadratic_ && columns_.is_borrowed());
    const bool wants_gram = has_gram_ || (may_build_gram && is_cheap);
    has_gram_ &= gram_pays();
    const bool uses_gram = (wants_gram && gram_pays()) || !columns_.are_contiguous();
    prepare_new_slots(uses_gram);
    if (uses_gram) state_to_gram();
  }

  [[nodiscard]] bool gram_pays() const override {
    // Single entries gain more from it, since their Newton steps can then keep a factor.
    const double most = max((has_groups_ ? 1 : 3) * columns_.cost(), 256.0);
    return !columns_.are_contiguous() || static_cast<double>(count()) <= most;
  }

  [[nodiscard]] double gram_cost() const override {
    const auto entries = static_cast<double>(count() * count());
    if (!is_regression_) return entries;
    if (!columns_.is_sparse()) return entries * columns_.cost() / 8;
    // Two sparse columns meet in few rows.
    return entries * (8 + columns_.cost() * columns_.cost() / static_cast<double>(8 * n_ + 8));
  }

  void switch_to_gram() override {
    prepare_new_slots(true);
    state_to_gram();
  }

  [[nodiscard]] double slope(const Entry& e) const override { return read(state_, e); }

  [[nodiscard]] double diagonal(const Entry& e) const override { return diagonal_[e.slot]; }

  [[nodiscard]] double operator()(const Entry& a, const Entry& b) const override {
    if (a.response != b.response) return 0;
    if (has_gram_) return gram_(b.slot, a.slot);
    if (a.slot == b.slot) return diagonal(a);
    if (a.slot != std::exchange(imaged_slot_, a.slot)) {
      column_image_.setZero(n_ + 1, 1);
      add_column(column_image_, {0, a.slot, 0}, 1);
    }
    return read(column_image_, {0, b.slot, 0});
  }

  void move(const Entry& e, double change) override { add_column(state_, e, change); }

  /// Dense columns share the loads and stores.
  void move_group(EntryList entries, const Vector& changes) override {
    if (width_ > 1 || (!has_gram_ && (columns_.is_sparse() || !is_uniform_)))
      return Expansion::move_group(entries, changes);
    pick(entries, changes, 0);
    if (!has_gram_) {
      state_(n_, 0) += picked_mean() * total_;
      for (double& factor : factors_) factor *= h_[0];
    }
    Columns::lines_of(has_gram_ ? gram() : columns_.dense(), slots_)
        .add_combination(factors_.data(), state_.data());
  }

  double propose(EntryList entries, const Vector& changes) override {
    const double of_rows = find_image(entries, changes);
    if (!has_gram_ && is_regression_) return of_rows;
    double total = 0;
    for (Index i = 0; i < changes.size(); ++i)
      total += changes[i] * (read(state_, entries[i]) + read(image_, entries[i]) / 2);
    return total;
  }

  void accept() override { state_ += image_; }

  void multiply(EntryList entries, const Vector& v, Vector& out) override {
    find_image(entries, v);
    read_all(image_, entries, out);
  }

  void slopes(EntryList entries, Vector& out) override { read_all(state_, entries, out); }

  void intercept_changes(EntryList entries, const Vector& changes, Vector& out) override {
    out.setZero(width_);
    if (!profiled_ || !(total_ > 0)) return;
    out -= sums_.transpose() / total_;
    for (Index i = 0; i < changes.size(); ++i)
      out[entries[i].response] -= changes[i] * means_[entries[i].slot];
  }

  [[nodiscard]] double intercept_gain() const override {
    return total_ > 0 ? sums_.squaredNorm() / total_ : 0;
  }

 private:
  [[nodiscard]] linalg::MatrixView<double> gram() {
    return {gram_.data(), count(), count(), gram_.rows()};
  }

  /// The entry of a gradient that is held in either way. The last row of a θ is its sum.
  [[nodiscard]] double read(const Matrix& held, const Entry& e) const {
    if (has_gram_) return held(e.slot, e.response);
    if (!is_regression_) return held(columns_.feature(e.slot), e.response);
    return columns_.dot(e.slot, &held(0, e.response)) - means_[e.slot] * held(n_, e.response);
  }

  void read_all(const Matrix& held, EntryList entries, Vector& out) {
    out.resize(std::ssize(entries));
    if (has_gram_ || !is_regression_ || width_ > 1) {
      for (Index i = 0; i < out.size(); ++i) out[i] = read(held, entries[i]);
      return;
    }
    slots_.clear();
    for (const Entry& e : entries) slots_.push_back(e.slot);
    columns_.dots(slots_, held.data(), out.data());
    for (Index i = 0; i < out.size(); ++i) out[i] -= means_[slots_[i]] * held(n_, 0);
  }

  void add_column(Matrix& held, const Entry& e, double factor) const {
    double* const to = &held(0, e.response);
    if (has_gram_) return linalg::axpy(count(), factor, &gram_(0, e.slot), to);
    columns_.axpy(e.slot, is_uniform_ ? factor * h_[0] : factor, is_uniform_ ? nullptr : h_.data(),
                  to);
    to[n_] += factor * means_[e.slot] * total_;
  }

  [[nodiscard]] double picked_mean() const {
    double mean = 0;
    for (std::size_t i = 0; profiled_ && i < slots_.size(); ++i)
      mean += factors_[i] * means_[slots_[i]];
    return mean;
  }

  /// Finds how a move changes the gradient. Where that is held as the θ of a regression, returns
  /// how it changes the expansion.
  double find_image(EntryList entries, const Vector& v) {
    image_.setZero(state_.rows(), width_);
    double change = 0;
    for (Index c = 0; c < width_; ++c) {
      pick(entries, v, c);
      if (has_gram_) {
        Columns::lines_of(gram(), slots_).add_combination(factors_.data(), image_.col(c).data());
        continue;
      }
      auto eta = image_.col(c).head(n_);
      columns_.combine(slots_, factors_.data(), eta.data());
      eta.array() -= picked_mean();
      change += eta.dot(state_.col(c).head(n_) + h_.cwiseProduct(eta) / 2);
      eta.array() *= h_.array();
    }
    return change;
  }

  void state_to_gram() {
    has_gram_ = true;
    image_.resize(count(), width_);
    list_slots(0);
    for (Index c = 0; c < width_; ++c) {
      products(&state_(0, c), image_.col(c).data());
      image_.col(c) -= means_.head(count()) * state_(n_, c);
    }
    state_.swap(image_);
  }

  void list_slots(Index first) {
    slots_.resize(count() - first);
    std::iota(slots_.begin(), slots_.end(), first);
  }

  /// Xᵀv at the listed slots. A quadratic has multiplied by X already.
  void products(const double* v, double* out) const {
    if (is_regression_) return columns_.dots(slots_, v, out);
    for (const Index slot : slots_) *out++ = v[columns_.feature(slot)];
  }

  /// Finds the means and the curvatures of the columns that have come since h was set.
  void prepare_new_slots(bool with_gram) {
    imaged_slot_ = Columns::kNone;
    means_.conservativeResize(count());
    diagonal_.conservativeResize(count());
    auto fresh = means_.tail(count() - ready_).setZero();
    if (profiled_ && total_ > 0 && fresh.size() > 0) {
      list_slots(ready_);
      columns_.dots(slots_, h_.data(), fresh.data());
      fresh /= total_;
    }
    if (with_gram) extend_gram(has_gram_ ? ready_ : 0);
    for (Index j = ready_; j < count(); ++j) {
      diagonal_[j] = unless_constant(with_gram ? gram_(j, j) : curvature_of(j), means_[j], total_);
    }
    if (ready_ < count()) LinearModel::fill_gaps(diagonal_);
    ready_ = count();
  }

  [[nodiscard]] double curvature_of(Index slot) const {
    if (is_regression_) return columns_.spread(slot, h_.data(), total_, means_[slot]);
    double entry = 0;
    columns_.for_each_entry(
        slot, [&](Index i, double x) { entry += i == columns_.feature(slot) ? h_[i] * x : 0; });
    return entry;
  }

  /// Fills in the rows and the columns of the Gram matrix from `first` on.
  void extend_gram(Index first) {
    if (first == count()) return;
    if (count() > gram_.rows()) {
      // An odd number of cache lines in each column avoids conflicts in the cache.
      const Index room = (columns_.is_borrowed() ? count() : count() * 3 / 2) / 16 * 16 + 24;
      Matrix larger(room, room);
      larger.topLeftCorner(first, first) = gram_.topLeftCorner(first, first);
      gram_.swap(larger);
    }
    if (!is_regression_ || columns_.is_sparse()) {
      extend_by_columns(first);
    } else if (first == 0 || columns_.is_borrowed()) {
      return whole_dense_gram();
    } else {
      // One factor is centered, and so the other need not be.
      for (Index done = first; done < count(); done += kMostAdded) {
        const Index some = std::min(kMostAdded, count() - done);
        const linalg::MatrixView<double> weighted{tile_.take<double>(n_ * some), n_, some};
        for (Index j = 0; j < some; ++j) {
          weighted.map().col(j) =
              h_.array() * (columns_.dense().map().col(done + j).array() - means_[done + j]);
        }
        linalg::multiply(gram().block(0, done, done + some, some),
                         linalg::transposed(columns_.dense().columns(0, done + some)), weighted);
      }
    }
    for (Index i = 0; i < count(); ++i) {
      for (Index j = std::max(i + 1, first); j < count(); ++j) gram_(j, i) = gram_(i, j);
    }
  }

  void extend_by_columns(Index first) {
    Vector column = Vector::Zero(is_regression_ ? 0 : n_);
    for (Index j = first; j < count(); ++j) {
      if (is_regression_) {
        gram_.col(j).head(j) = means_.head(j) * (-means_[j] * total_);
        columns_.add_sparse_products(j, h_.data(), &gram_(0, j));
        gram_(j, j) = curvature_of(j);
        continue;
      }
      columns_.axpy(j, 1, h_.data(), column.data());
      for (Index i = 0; i <= j; ++i) gram_(i, j) = column[columns_.feature(i)];
      columns_.for_each_entry(j, [&](Index i, double /*x*/) { column[i] = 0; });
    }
  }

  /// Adds up the products of tiles of rows, which are centered and weighted in the cache.
  void whole_dense_gram() {
    const bool is_plain = is_uniform_ && !profiled_ && columns_.are_contiguous();
    const Index most = std::min(n_, std::max<Index>(65'536 / count(), 256) * (is_plain ? 16 : 1));
    double* const space = tile_.take<double>(most * (count() + 1));
    if (n_ == 0) gram().map().setZero();
    for (Index first = 0; first < n_; first += most) {
      const Index height = std::min(most, n_ - first);
      Vector::Map(space, height) = h_.segment(first, height).cwiseSqrt();
      const auto tile = is_plain
                            ? linalg::transposed(columns_.dense().block(first, 0, height, count()))
                            : columns_.tile(first, height, means_.data(), space, space + height);
      linalg::multiply_by_transpose<double>(gram(), tile, is_plain ? h_[0] : 1, first > 0 ? 1 : 0);
      poll_interrupt();
    }
  }

  static constexpr Index kMostAdded = 64;

  bool is_regression_;
  bool is_quadratic_;
  bool profiled_;
  bool has_groups_;

  Vector h_;
  bool is_uniform_ = false;

  Vector means_;
  Vector diagonal_;
  Matrix gram_;

  /// The gradient, and the change in it that was last proposed.
  Matrix state_;
  Matrix image_;
  /// The derivatives in the intercepts, at the center.
  Eigen::RowVectorXd sums_;

  mutable Matrix column_image_;
  mutable Index imaged_slot_ = Columns::kNone;

  Workspace tile_;
};

}  // namespace proxbase::solvers
