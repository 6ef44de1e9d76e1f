#include "losses.hpp"

#include "convert.hpp"
#include "proxbase/smooth/cox_loss.hpp"
#include "proxbase/smooth/losses.hpp"
#include "proxbase/smooth/smoothed.hpp"

namespace proxbase::python {
namespace {

using Doubles = py::array_t<double, py::array::c_style>;

double number(py::handle given, const char* who, const char* name) {
  return Convert<double>::from(given, {who, name});
}

/// Which of two words was given.
bool is_second_word(py::handle given, Argument argument, std::string_view first,
                    std::string_view second) {
  if (!py::isinstance<py::str>(given)) wrong_type(argument, "a string", given);
  const auto word = given.cast<std::string>();
  if (word != first && word != second)
    fail(argument.who, argument.name, " must be '", first, "' or '", second, "', got '", word, "'");
  return word == second;
}

/// A Python subclass of ScalarLoss, which gets copies of a block's arrays.
class UserLoss {
 public:
  explicit UserLoss(const py::object& object)
      : object_(shared_reference(object)),
        curvature_(Convert<double>::from(object.attr("curvature"), {"ScalarLoss", "curvature"})),
        has_deriv2_(py::hasattr(object, "_deriv2")) {
    kNonnegativeOrInfinite.check("ScalarLoss", "curvature", curvature_);
  }

  [[nodiscard]] const py::object& object() const { return *object_; }
  [[nodiscard]] double curvature() const { return curvature_; }
  [[nodiscard]] bool has_deriv2() const { return has_deriv2_; }
  [[nodiscard]] static bool calls_back() { return true; }

  friend void evaluate_block(const UserLoss& loss, const LossBlock& block) {
    const WithGil locked;
    const auto array = [&](const double* values) {
      return copied_array(strided(std::span(values, block.size)));
    };
    const py::object eta = array(block.eta);
    const py::object y = array(block.y);
    int order = 0;
    for (double* const out : {block.values, block.derivs, block.second_derivs}) {
      if (out)
        std::copy_n(Doubles(Callable{loss.object().attr("_of_order")}(order, eta, y)).data(),
                    block.size, out);
      ++order;
    }
  }

 private:
  std::shared_ptr<const py::object> object_;
  double curvature_;
  bool has_deriv2_;
};

AnyLoss make_loss(const std::string& name, const py::tuple& given) {
  const char* const who = name.c_str();
  if (name == "Squared") return losses::Squared();
  if (name == "Logistic") return losses::Logistic();
  if (name == "Poisson") return losses::Poisson();
  if (name == "Gamma") return losses::Gamma();
  if (name == "Tweedie") return losses::Tweedie(number(given[0], who, "power"));
  if (name == "ScalarLoss") return UserLoss(given[0]);
  if (name == "SquaredHinge") return losses::SquaredHinge();
  if (name == "Huber") return losses::Huber(number(given[0], who, "delta"));
  if (name == "Smoothed") {
    return losses::Smoothed(Convert<AnyFunction>::from(given[0], {who, "phi"}),
                            number(given[1], who, "gamma"));
  }
  const double tau = number(given[0], who, "tau");
  const double h = number(given[1], who, "h");
  if (name == "SmoothCheck") return losses::SmoothCheck(tau, h);
  const bool is_uniform = is_second_word(given[2], {who, "kernel"}, "epanechnikov", "uniform");
  return losses::ConvolutionCheck(
      tau, h, is_uniform ? losses::Kernel::Uniform : losses::Kernel::Epanechnikov);
}

/// The inverse of make_loss.
py::tuple name_and_arguments(const AnyLoss& loss) {
  if (loss.as<losses::Squared>()) return py::make_tuple("Squared");
  if (loss.as<losses::Logistic>()) return py::make_tuple("Logistic");
  if (loss.as<losses::Poisson>()) return py::make_tuple("Poisson");
  if (loss.as<losses::Gamma>()) return py::make_tuple("Gamma");
  if (const auto* tweedie = loss.as<losses::Tweedie>())
    return py::make_tuple("Tweedie", tweedie->power());
  if (const auto* own = loss.as<UserLoss>()) return py::make_tuple("ScalarLoss", own->object());
  if (loss.as<losses::SquaredHinge>()) return py::make_tuple("SquaredHinge");
  if (const auto* huber = loss.as<losses::Huber>()) return py::make_tuple("Huber", huber->delta());
  if (const auto* smoothed = loss.as<losses::Smoothed>()) {
    return py::make_tuple("Smoothed", Convert<AnyFunction>::to(smoothed->phi()), smoothed->gamma());
  }
  if (const auto* check = loss.as<losses::SmoothCheck>())
    return py::make_tuple("SmoothCheck", check->tau(), check->h());
  const auto& check = *loss.as<losses::ConvolutionCheck>();
  return py::make_tuple("ConvolutionCheck", check.tau(), check.h(),
                        check.kernel() == losses::Kernel::Uniform ? "uniform" : "epanechnikov");
}

/// Fills those of the last three arrays that are not None. All have one size.
void evaluate_loss(const AnyLoss& loss, const std::string& who, const Doubles& eta,
                   const Doubles& y, const py::object& values, const py::object& derivs,
                   const py::object& second_derivs) {
  const auto address = [](const py::object& out) {
    return out.is_none() ? nullptr : Doubles(out).mutable_data();
  };
  const LossBlock all{eta.size(),      eta.data(),      y.data(),
                      address(values), address(derivs), address(second_derivs)};
  if (all.second_derivs) loss.require_deriv2(who);
  const WithoutGil unlocked;
  for (const double label : std::span(all.y, all.size)) {
    if (!loss.labels().holds(label) && std::isfinite(label)) loss.labels().check(who, "y", label);
  }
  sum_blocks(all.size, loss.calls_back() ? 0 : 4, [&](Index first, Index count) {
    const auto from = [&](double* out) { return out ? out + first : out; };
    loss.evaluate({count, all.eta + first, all.y + first, from(all.values), from(all.derivs),
                   from(all.second_derivs)});
    return 0.0;
  });
}

}  // namespace

template <>
struct Convert<AnyLoss> {
  static constexpr const char* accepts = "ScalarLoss";
  static constexpr const char* returns = "ScalarLoss";

  static AnyLoss from(py::handle given, Argument argument) {
    if (!py::hasattr(given, "_copy_for_a_function") || py::isinstance<py::type>(given)) {
      wrong_type(argument, "an instance of a class of proxbase.losses", given);
    }
    package_helper("_overrides", "refuse_overridden")(given, argument.who);
    return Callable{given.attr("_copy_for_a_function")}().cast<AnyLoss>();
  }
  static py::object to(const AnyLoss& value) {
    return package_helper("losses", "_rebuild").object(*name_and_arguments(value));
  }
};

template <>
struct Convert<Ties> {
  static constexpr const char* accepts = "str";
  static constexpr const char* returns = accepts;

  static Ties from(py::handle given, Argument argument) {
    return is_second_word(given, argument, "efron", "breslow") ? Ties::Breslow : Ties::Efron;
  }
  static py::object to(Ties value) { return py::str(value == Ties::Efron ? "efron" : "breslow"); }
};

template struct Bridge<AnyLoss>;
template struct Bridge<Ties>;

void define_losses(py::module_& module) {
  py::class_<AnyLoss>(module, "Loss", py::module_local())
      .def(py::init(&make_loss))
      .def("describe", &name_and_arguments)
      .def("curvature", &AnyLoss::curvature)
      .def("evaluate", &evaluate_loss);
}

}  // namespace proxbase::python
