#pragma once

#include <variant>

#include "proxbase/solvers/detail/linear_model.hpp"

namespace proxbase::solvers {

/// The columns of X in a working set, numbered by *slots*. They are copied side by side in double
/// precision, however X is stored, unless the set holds all of a dense X and borrows it.
class Columns {
 public:
  using Slots = std::span<const Index>;
  static constexpr Index kNone = -1;

  explicit Columns(const LinearOperator& X) : X_(X), source_(X), slots_(X.cols() + 1, kNone) {}

  [[nodiscard]] Index rows() const { return X_.rows(); }
  [[nodiscard]] Index count() const { return std::ssize(features_); }
  [[nodiscard]] bool is_sparse() const { return X_.is_sparse(); }
  [[nodiscard]] bool is_borrowed() const { return borrowed_; }
  /// The feature after the last column of X is a column of ones.
  [[nodiscard]] Index feature(Index slot) const { return features_[slot]; }
  [[nodiscard]] Index slot(Index feature) const { return slots_[feature]; }

  /// X, or a copy from which columns are read more quickly.
  [[nodiscard]] const LinearOperator& source() const { return source_; }

  /// Whether a single column can be read quickly, as `dot` and `axpy` need.
  [[nodiscard]] bool are_contiguous() const { return is_sparse() || dense_.data || count() == 0; }

  /// The time to read a column, in that of a multiplication by a dense one.
  [[nodiscard]] double cost() const {
    return is_sparse() ? 10 + 6.0 * std::ssize(values_) / std::max<Index>(count(), 1) : rows();
  }

  /// Gives the next slots to some features that have none.
  void add(std::span<const Index> features) {
    const Index first = count();
    for (const Index j : features) {
      slots_[j] = count();
      features_.push_back(j);
    }
    if (!features.empty()) is_sparse() ? copy_sparse(features) : copy_dense(first);
  }

  /// Takes all of a dense X where it lies. Each feature becomes its own slot.
  void borrow_all() {
    borrowed_ = true;
    copy_.resize(0, 0);
    features_.resize(X_.cols());
    std::iota(features_.begin(), features_.end(), 0);
    std::ranges::copy(features_, slots_.begin());
    const Array array = array_of(X_);
    const auto* const doubles = std::get_if<Strided<const double>>(&array);
    dense_ = {};
    if (doubles && doubles->strides[0] == 1 && doubles->strides[1] >= rows())
      dense_ = {doubles->data, rows(), count(), doubles->strides[1]};
  }

  /// Keeps some slots, given in increasing order, and numbers them afresh.
  void retain(Slots kept) {
    for (const Index j : features_) slots_[j] = kNone;
    for (auto& row : by_rows_) row.clear();
    indexed_ = 0;
    std::uint32_t end = 0;
    for (Index to = 0; to < std::ssize(kept); ++to) {
      const Index from = kept[to];
      features_[to] = features_[from];
      slots_[features_[to]] = to;
      if (!is_sparse()) {
        copy_.col(to) = copy_.col(from);
        continue;
      }
      const Index stop = starts_[from + 1];
      Index e = starts_[from];
      for (starts_[to] = end; e < stop; ++e, ++end)
        std::tie(rows_[end], values_[end]) = std::pair(rows_[e], values_[e]);
    }
    features_.resize(kept.size());
    dense_.cols = count();
    starts_.resize(is_sparse() ? kept.size() + 1 : 1);
    starts_.back() = end;
    rows_.resize(end);
    values_.resize(end);
  }

  /// Calls `visit(i, value)` on the entries of a column that may not be zero.
  template <class Visit>
  void for_each_entry(Index slot, const Visit& visit) const {
    if (is_sparse()) {
      const std::uint32_t* const rows = rows_.data();
      const double* const values = values_.data();
      for (Index e = starts_[slot], end = starts_[slot + 1]; e < end; ++e)
        visit(rows[e], values[e]);
    } else {
      for (Index i = 0; i < rows(); ++i) visit(i, dense_(i, slot));
    }
  }

  [[nodiscard]] double dot(Index slot, const double* v) const {
    if (!is_sparse()) return linalg::dot(rows(), dense_.column(slot), v);
    // Two sums, since each addition must wait for the last.
    std::array<double, 2> sums{};
    Index e = starts_[slot];
    const Index end = starts_[slot + 1];
    for (; e + 1 < end; e += 2) {
      sums[0] += values_[e] * v[rows_[e]];
      sums[1] += values_[e + 1] * v[rows_[e + 1]];
    }
    return sums[0] + sums[1] + (e < end ? values_[e] * v[rows_[e]] : 0);
  }

  /// Σ weights ∘ (column − mean)², where the weights sum to `total`.
  [[nodiscard]] double spread(Index slot, const double* weights, double total, double mean) const {
    if (!is_sparse())
      return Vector::Map(weights, rows())
          .dot((dense_.map().col(slot).array() - mean).square().matrix());
    double sum = 0;
    double of_zeros = total;
    for_each_entry(slot, [&](Index i, double x) {
      sum += weights[i] * (x - mean) * (x - mean);
      of_zeros -= weights[i];
    });
    return sum + (of_zeros > 1e-13 * total ? of_zeros * mean * mean : 0);
  }

  /// v += a · factors ∘ column, where no factors are ones.
  void axpy(Index slot, double a, const double* factors, double* v) const {
    if (is_sparse()) {
      factors ? for_each_entry(slot, [=](Index i, double x) { v[i] += a * x * factors[i]; })
              : for_each_entry(slot, [=](Index i, double x) { v[i] += a * x; });
    } else if (factors) {
      Vector::Map(v, rows()) +=
          a * dense_.map().col(slot).cwiseProduct(Vector::Map(factors, rows()));
    } else {
      linalg::axpy(rows(), a, dense_.column(slot), v);
    }
  }

  /// Writes the inner product of v with each of some columns.
  void dots(Slots slots, const double* v, double* out) const {
    if (!are_contiguous()) {
      spread_.resize(count());
      X_.multiply(Direction::Transposed, v, spread_.data());
      for (const Index slot : slots) *out++ = spread_[slot];
    } else if (is_sparse()) {
      for (const Index slot : slots) *out++ = dot(slot, v);
    } else {
      std::fill_n(out, slots.size(), 0);
      lines_of(dense_, slots).add_dots(v, out);
    }
  }

  /// Writes a combination of some columns.
  void combine(Slots slots, const double* factors, double* out) const {
    std::fill_n(out, rows(), 0);
    if (slots.empty()) return;
    if (!are_contiguous()) {
      spread_.setZero(count());
      for (const Index slot : slots) spread_[slot] = *factors++;
      X_.multiply(Direction::Forward, spread_.data(), out);
    } else if (is_sparse()) {
      for (const Index slot : slots) axpy(slot, *factors++, nullptr, out);
    } else {
      lines_of(dense_, slots).add_combination(factors, out);
    }
  }

  /// Adds to `out` the inner products under `weights` of a sparse column with all before it. Going
  /// by rows, it meets only the entries that share one with the column.
  void add_sparse_products(Index slot, const double* weights, double* out) {
    by_rows_.resize(rows());
    for (; indexed_ < slot; ++indexed_)
      for_each_entry(indexed_, [&](Index i, double x) { by_rows_[i].emplace_back(indexed_, x); });
    for_each_entry(slot, [&](Index i, double x) {
      for (const auto& [other, value] : by_rows_[i]) {
        if (other >= slot) break;
        out[other] += weights[i] * x * value;
      }
    });
  }

  /// The dense columns, if they are contiguous.
  [[nodiscard]] linalg::MatrixView<const double> dense() const { return dense_; }

  /// Some rows of the dense columns, less `centers` and times `factors`, which has a number for
  /// each row. The result has a row for each slot. It lies in `space`, in the order that X has.
  linalg::Operand<double> tile(Index first, Index height, const double* centers,
                               const double* factors, double* space) const {
    const Array array =
        borrowed_ ? array_of(X_)
                  : Strided<const double>{dense_.data, {rows(), count()}, {1, dense_.stride}};
    const auto of_array = [&]<class S>(const Strided<const S>& a) -> linalg::Operand<double> {
      const auto [down, across] = std::pair(a.strides[0], a.strides[1]);
      const S* const corner = a.data + first * down;
      const Index width = count();
      if (across == 1 && down != 1) {
        for (Index i = 0; i < height; ++i) {
          Vector::Map(space + i * width, width) =
              factors[i] *
              (Eigen::VectorX<S>::Map(corner + i * down, width).template cast<double>() -
               Vector::Map(centers, width));
        }
        return linalg::MatrixView<double>{space, width, height};
      }
      for (Index j = 0; j < width; ++j) {
        const auto write = [&](const auto& column) {
          Eigen::ArrayXd::Map(space + j * height, height) =
              (column.template cast<double>() - centers[j]) * Eigen::ArrayXd::Map(factors, height);
        };
        using Line = Eigen::ArrayX<S>;
        down == 1 ? write(Line::Map(corner + j * across, height))
                  : write(Line::Map(corner + j * across, height, Eigen::InnerStride<>(down)));
      }
      return linalg::transposed(linalg::MatrixView<double>{space, height, width});
    };
    return std::visit(of_array, array);
  }

  /// Some columns of a matrix, to multiply with several at a time.
  static detail::DenseLines<double, double> lines_of(linalg::MatrixView<const double> a,
                                                     Slots slots) {
    return {a.data, Lines::of(slots), a.stride, a.rows};
  }

 private:
  using Array = std::variant<Strided<const double>, Strided<const float>>;

  static Array array_of(const LinearOperator& X) {
    if (const auto* const single = dynamic_cast<const DenseStorage<float>*>(&X.storage()))
      return single->array();
    return dynamic_cast<const DenseStorage<double>&>(X.storage()).array();
  }

  void copy_dense(Index first) {
    if (count() > copy_.cols())
      copy_.conservativeResize(rows(), std::min(2 * count(), X_.cols() + 1));
    dense_ = {copy_.data(), rows(), count()};
    const auto copy_from = [&](const auto& a) {
      // In C order, the cache lines of a few rows serve all the columns that share them.
      const Index most = a.strides[0] == 1 ? rows() : 64;
      for (Index top = 0; top < rows(); top += most) {
        const Index height = std::min(most, rows() - top);
        for (Index slot = first; slot < count(); ++slot) {
          double* const to = &copy_(top, slot);
          if (features_[slot] == X_.cols()) {
            std::fill_n(to, height, 1);
            continue;
          }
          const auto* const from = a.data + top * a.strides[0] + features_[slot] * a.strides[1];
          for (Index i = 0; i < height; ++i) to[i] = from[i * a.strides[0]];
        }
      }
    };
    std::visit(copy_from, array_of(X_));
  }

  void copy_sparse(std::span<const Index> features) {
    // Finding columns among compressed rows takes a pass over X. Once those passes have cost what
    // a copy in compressed columns does, that is made.
    if (!source_.storage().profile().cuts_columns && ++passes_ > 4) source_ = by_columns(X_);
    append_columns(source_.copy_columns(features), starts_, rows_, values_);
  }

  static LinearOperator by_columns(const LinearOperator& X) {
    SparseStorage<double, std::uint32_t>::Builder built;
    append_columns(X, built.starts, built.indices, built.values);
    return LinearOperator(std::move(built).finish({X.shape(), Order::F}));
  }

  /// Appends the columns of X to a compressed matrix, by a counting sort.
  static void append_columns(const LinearOperator& X, std::vector<std::uint32_t>& starts,
                             std::vector<std::uint32_t>& rows, std::vector<double>& values) {
    std::vector<std::uint32_t> next(X.cols());
    X.for_each_entry([&](Index /*i*/, Index j, double /*value*/) { ++next[j]; });
    for (std::uint32_t& place : next)
      starts.push_back(starts.back() + std::exchange(place, starts.back()));
    rows.resize(starts.back());
    values.resize(starts.back());
    X.for_each_entry([&](Index i, Index j, double value) {
      rows[next[j]] = static_cast<std::uint32_t>(i);
      values[next[j]++] = value;
    });
  }

  LinearOperator X_;
  /// Where sparse columns are copied from.
  LinearOperator source_;
  int passes_ = 0;
  std::vector<Index> features_;
  std::vector<Index> slots_;
  bool borrowed_ = false;
  Matrix copy_;
  linalg::MatrixView<const double> dense_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<std::uint32_t> rows_;
  std::vector<double> values_;
  /// The slots and values in each row of the first `indexed_` sparse columns.
  std::vector<std::vector<std::pair<Index, double>>> by_rows_;
  Index indexed_ = 0;
  mutable Vector spread_;
};

}  // namespace proxbase::solvers
