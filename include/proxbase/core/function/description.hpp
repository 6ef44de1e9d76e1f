#pragma once

#include <optional>
#include <string>

#include "proxbase/core/array/complex_parameter.hpp"
#include "proxbase/core/array/groups.hpp"
#include "proxbase/core/function/traits.hpp"

namespace proxbase {

/// How deep functions may nest. Each level keeps blocks on the stack.
inline constexpr int kMaxDepth = 32;

inline int checked_depth(std::string_view who, int depth) {
  if (depth > kMaxDepth) fail(who, "functions may be nested at most ", kMaxDepth, " deep");
  return depth;
}

/// A vector broadcasts along the rows of a matrix, as in NumPy, but an Eigen user expects a column
/// vector to run down the columns. On a square matrix both would fit, so neither is assumed.
inline void refuse_column_on_square(std::string_view who, std::string_view argument,
                                    const Shape& x) {
  if (x.rank() != 2 || x[0] != x[1]) return;
  fail(who, argument, " given as a column vector is ambiguous on a square x, of shape ", x,
       "; pass v.transpose() for a value per column, or MatrixXd(v) for a value per row");
}

/// A condition on a number, and how an error states it.
struct Requirement {
  std::string_view text;
  bool (*holds)(double);

  PROXBASE_NOINLINE double check(std::string_view who, std::string_view argument,
                                 double value) const {
    if (!holds(value)) fail(who, argument, " must be ", text, ", got ", value);
    return value;
  }

  Parameter check(std::string_view who, std::string_view argument, const Parameter& values) const {
    for (const double value : values.values()) check(who, argument, value);
    return values;
  }
};

inline constexpr Requirement kFinite{"finite", [](double v) { return std::isfinite(v); }};
inline constexpr Requirement kNonnegative{"finite and nonnegative",
                                          [](double v) { return v >= 0 && v < kInfinity; }};
inline constexpr Requirement kNonnegativeOrInfinite{"nonnegative", [](double v) { return v >= 0; }};
inline constexpr Requirement kPositive{"finite and positive",
                                       [](double v) { return v > 0 && v < kInfinity; }};
inline constexpr Requirement kNonzero{"finite and not zero",
                                      [](double v) { return std::isfinite(v) && v != 0; }};
inline constexpr Requirement kFraction{"strictly between 0 and 1",
                                       [](double v) { return v > 0 && v < 1; }};

/// All that a function tells without being evaluated: its name, its traits and the arrays that it
/// takes. A constructor fills it in while it checks its arguments.
class Description {
 public:
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Traits& traits() const { return traits_; }

  [[nodiscard]] bool is_smooth() const { return traits_.smooth; }
  [[nodiscard]] bool is_proximable() const { return traits_.proximable; }
  [[nodiscard]] bool is_separable() const { return traits_.separable; }
  [[nodiscard]] bool is_convex() const { return traits_.convex; }
  [[nodiscard]] bool is_indicator() const { return traits_.indicator; }
  [[nodiscard]] bool preserves_zeros() const { return traits_.preserves_zeros; }
  [[nodiscard]] bool is_permutation_invariant() const { return traits_.permutation_invariant; }
  [[nodiscard]] bool is_sign_invariant() const { return traits_.sign_invariant; }
  [[nodiscard]] bool is_homogeneous() const { return traits_.homogeneous; }

  /// Whether it is convex, and known never to fall as an entry rises from zero or above.
  [[nodiscard]] bool is_nondecreasing() const {
    return is_convex() && (traits_.nondecreasing || is_sign_invariant() || preserves_zeros());
  }

  /// Whether blocks of an array may be given to it one by one, on any thread.
  [[nodiscard]] bool works_in_blocks() const { return traits_.separable && !traits_.calls_back; }

  /// Whether a call may throw although `check` has passed: by the values of x, by an interruption
  /// or in code of the user's. A caller that has other results to write must then hold them back.
  [[nodiscard]] bool may_fail_midway() const {
    return traits_.may_throw || traits_.iterative || traits_.calls_back;
  }

  /// The shape that x must have, if there is only one.
  [[nodiscard]] const std::optional<Shape>& shape() const { return shape_; }
  /// The shape that the parameters broadcast to.
  [[nodiscard]] const Shape& parameter_shape() const { return parameter_shape_; }
  /// The shape to try where a caller tells none. It has no axis if nothing suggests one.
  [[nodiscard]] const Shape& usual_shape() const {
    return assumed_shape_.size() == kAnyLength ? parameter_shape_ : assumed_shape_;
  }
  /// For a group penalty, the groups that are its coordinates.
  [[nodiscard]] const std::optional<Groups>& coordinate_groups() const {
    return coordinate_groups_;
  }

  /// For a loss of a design matrix, the shape of its linear predictor.
  [[nodiscard]] const std::optional<Shape>& predictor_shape() const { return predictor_shape_; }
  /// The same at an x of some shape. A loss that takes many has a column for each column of x.
  [[nodiscard]] std::optional<Shape> predictor_shape(const Shape& x) const {
    if (!predictor_shape_ || shape_ || x.rank() != 2) return predictor_shape_;
    return Shape{(*predictor_shape_)[0], x[1]};
  }

  /// Refuses an array that the shape, the parameters or the groups do not fit.
  PROXBASE_INLINE void check_shape(const Shape& x) const {
    const bool is_free = !shape_ && parameter_shape_.rank() == 0;
    const bool is_usual = x.rank() == 1 && assumed_shape_.rank() == 1 && x[0] == assumed_shape_[0];
    if (!is_free && !is_usual) check_fit(x);
    if (coordinate_groups_) coordinate_groups_->check_size(name_, x.size());
  }

  /// The shape that a flat index refers to in a call that sees no array.
  [[nodiscard]] const Shape& assumed_shape() const {
    if (ambiguous_) {
      fail(name_, parameter_names_, " of shape ", parameter_shape_,
           " may broadcast to many shapes; pass the shape of x");
    }
    return assumed_shape_;
  }

  /// Refuses a call at real numbers, or one that has no meaning for complex ones.
  PROXBASE_INLINE void require_real_data() const {
    if (!traits_.complex_data) return;
    fail<TypeError>(name_,
                    "this function holds complex numbers, so it has only a value, a prox and a "
                    "gradient, at a complex x");
  }

  /// Refuses a call of `oracle` unless it is `offered`.
  void require_oracle(bool offered, std::string_view oracle, std::string_view needs) const {
    if (!offered) fail<NotImplementedError>(name_, oracle, " needs ", needs, ", which this is not");
  }

  /// Refuses a call of `oracle` unless there is a prox, and says what to do without one.
  void require_prox(std::string_view oracle) const {
    if (!is_proximable()) refuse_prox(oracle);
  }

 protected:
  // Out of line, or every function would compile its own copy of these.
  PROXBASE_NOINLINE Description(std::string_view name, const Traits& traits)
      : name_(name), traits_(traits) {}
  PROXBASE_NOINLINE Description(const Description&) = default;
  PROXBASE_NOINLINE Description(Description&&) noexcept = default;
  Description& operator=(const Description&) = default;
  Description& operator=(Description&&) noexcept = default;
  PROXBASE_NOINLINE ~Description() = default;

  Traits& declared_traits() { return traits_; }

  double require(std::string_view argument, double value, const Requirement& requirement) {
    return requirement.check(name_, argument, value);
  }

  /// Checks a parameter, and notes that it must broadcast to x.
  PROXBASE_NOINLINE Parameter require(std::string_view argument, const Parameter& values,
                                      const Requirement& requirement) {
    declare_parameter(argument, values);
    return requirement.check(name_, argument, values);
  }

  PROXBASE_NOINLINE ComplexParameter require_finite(std::string_view argument,
                                                    const ComplexParameter& values) {
    require(argument, values, kFinite);
    kFinite.check(name_, argument, values.imag());
    return values;
  }

  /// Notes that it holds complex numbers, and gives up what holds for real arrays alone.
  PROXBASE_NOINLINE void declare_complex_data() {
    declare_properties({.smooth = traits_.smooth,
                        .proximable = traits_.proximable,
                        .convex = traits_.convex,
                        .indicator = traits_.indicator,
                        .homogeneous = traits_.homogeneous,
                        .intercept = traits_.intercept,
                        .many_steps = traits_.many_steps,
                        .complex_data = true});
  }

  /// For a function whose kernels see only the entries in C order: they now have another shape.
  void declare_reshaped(const Shape& shape) { shape_ = assumed_shape_ = shape; }

  void declare_parameter(std::string_view argument, const Parameter& values) {
    has_column_ |= values.is_column() && !values.is_uniform();
    declare_parameter(argument, values.shape());
  }

  void declare_parameter(std::string_view argument, const Shape& shape) {
    if (shape.rank() == 0) return;
    const auto both = broadcast(parameter_shape_, shape);
    if (!both) {
      fail(name_, argument, " of shape ", shape, " must broadcast with ", parameter_names_,
           " of shape ", parameter_shape_);
    }
    parameter_names_ += (parameter_names_.empty() ? "" : " and ") + std::string(argument);
    parameter_shape_ = *both;
    if (shape_) {
      Description::check_shape(*shape_);
    } else {
      assumed_shape_ = *both;
      ambiguous_ = both->rank() > 1 && std::ranges::find(*both, 1) != both->end();
    }
  }

  void declare_shape(const Shape& shape) {
    Description::check_shape(shape);
    shape_ = assumed_shape_ = shape;
    ambiguous_ = false;
  }

  /// For a function that takes other shapes too, and checks them itself.
  void declare_usual_shape(const Shape& shape) { assumed_shape_ = shape; }

  /// What the user can do if it has no prox. The text must outlive the function.
  void advise_for_prox(std::string_view advice) { prox_advice_ = advice; }

  void declare_predictor(const std::optional<Shape>& shape) { predictor_shape_ = shape; }

  void declare_groups_of(const Description& inner) {
    coordinate_groups_ = inner.coordinate_groups_;
  }

  void declare_groups(const Groups& groups) {
    groups.validate(name_);
    coordinate_groups_ = groups;
  }

  /// For `restrict`: the array parameters have become vectors of `size` entries.
  void declare_restricted(Index size) {
    ambiguous_ = false;
    if (shape_) shape_ = Shape{size};
    if (parameter_shape_.rank() > 0) parameter_shape_ = Shape{size};
    if (shape_ || parameter_shape_.rank() > 0) assumed_shape_ = Shape{size};
  }

  /// For a function made of others: it calls `part`.
  PROXBASE_NOINLINE void declare_part(const Description& part) {
    traits_.add_execution_of(part.traits_);
    if (!part.is_proximable()) prox_advice_ = part.prox_advice_;
    traits_.depth = checked_depth(name_, std::max(traits_.depth, part.traits_.depth + 1));
  }

  /// States its properties, and keeps what its parts have told about its execution.
  PROXBASE_NOINLINE void declare_properties(Traits stated) {
    stated.add_execution_of(traits_);
    traits_ = stated;
  }

  /// States that it has these properties wherever `part` has them.
  void keep(const Description& part, std::initializer_list<bool Traits::*> properties) {
    for (const auto property : properties) traits_.*property = part.traits_.*property;
  }

  /// Refuses a part that is not as `needed`.
  void expect(bool holds, std::string_view argument, const Description& part,
              std::string_view needed) const {
    if (!holds)
      fail<TypeError>(name_, argument, " must be ", needed, ", but this ", part.name_, " is not");
  }

  /// For a wrapper: x must suit `inner` too.
  void declare_arguments_of(const Description& inner) {
    has_column_ |= inner.has_column_;
    declare_parameter(inner.parameter_names_, inner.parameter_shape_);
    if (inner.shape_) declare_shape(*inner.shape_);
    if (assumed_shape_.size() == kAnyLength) assumed_shape_ = inner.assumed_shape_;
  }

 private:
  [[noreturn]] PROXBASE_NOINLINE void refuse_prox(std::string_view oracle) const {
    const std::string_view otherwise =
        is_smooth() ? "minimize needs only its gradient" : "it has only a value";
    fail<NotImplementedError>(name_, oracle, " needs a proximable function, which this is not; ",
                              prox_advice_.empty() ? otherwise : prox_advice_);
  }

  PROXBASE_NOINLINE void check_fit(const Shape& x) const {
    if (shape_ && *shape_ != x) fail(name_, "x must have shape ", *shape_, ", got ", x);
    if (!parameter_shape_.broadcasts_to(x)) {
      fail(name_, parameter_names_, " of shape ", parameter_shape_,
           " must broadcast to x, of shape ", x);
    }
    if (has_column_) refuse_column_on_square(name_, parameter_names_, x);
  }

  std::string name_;
  Traits traits_;
  std::optional<Shape> shape_;
  Shape parameter_shape_;
  std::string parameter_names_;
  Shape assumed_shape_{kAnyLength};
  bool ambiguous_ = false;
  bool has_column_ = false;
  std::optional<Groups> coordinate_groups_;
  std::optional<Shape> predictor_shape_;
  std::string_view prox_advice_;
};

}  // namespace proxbase
