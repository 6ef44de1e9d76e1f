#include "losses.hpp"

#include "convert.hpp"
#include "proxbase/smooth/losses.hpp"
#include "proxbase/smooth/smoothed.hpp"

namespace proxbase::python {
namespace {

double number(py::handle given, const char* who, const char* name) {
  return Convert<double>::from(given, {who, name});
}

losses::Kernel kernel_named(py::handle given) {
  if (!py::isinstance<py::str>(given))
    wrong_type({"ConvolutionCheck", "kernel"}, "a string", given);
  const auto name = given.cast<std::string>();
  if (name != "epanechnikov" && name != "uniform") {
    fail("ConvolutionCheck", "kernel must be 'epanechnikov' or 'uniform', got '", name, "'");
  }
  return name == "uniform" ? losses::Kernel::Uniform : losses::Kernel::Epanechnikov;
}

AnyLoss make_loss(const std::string& name, const py::tuple& given) {
  const char* const who = name.c_str();
  if (name == "Squared") return losses::Squared();
  if (name == "Logistic") return losses::Logistic();
  if (name == "Poisson") return losses::Poisson();
  if (name == "SquaredHinge") return losses::SquaredHinge();
  if (name == "Huber") return losses::Huber(number(given[0], who, "delta"));
  if (name == "Smoothed") {
    return losses::Smoothed(Convert<AnyFunction>::from(given[0], {who, "phi"}),
                            number(given[1], who, "gamma"));
  }
  const double tau = number(given[0], who, "tau");
  const double h = number(given[1], who, "h");
  if (name == "SmoothCheck") return losses::SmoothCheck(tau, h);
  return losses::ConvolutionCheck(tau, h, kernel_named(given[2]));
}

/// The inverse of make_loss.
py::tuple name_and_arguments(const AnyLoss& loss) {
  if (loss.as<losses::Squared>()) return py::make_tuple("Squared");
  if (loss.as<losses::Logistic>()) return py::make_tuple("Logistic");
  if (loss.as<losses::Poisson>()) return py::make_tuple("Poisson");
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

using Doubles = py::array_t<double, py::array::c_style>;

/// Fills those of the last three arrays that are not None. All have one size.
void evaluate_loss(const AnyLoss& loss, const std::string& who, const Doubles& eta,
                   const Doubles& y, const py::object& values, const py::object& derivs,
                   const py::object& second_derivs) {
  const auto address = [](const py::object& out) {
    return out.is_none() ? nullptr : Doubles(out).mutable_data();
  };
  const LossBlock all{eta.size(),      eta.data(),      y.data(),
                      address(values), address(derivs), address(second_derivs)};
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
    if (!py::hasattr(given, "_loss")) {
      wrong_type(argument, "an instance of a class of proxbase.losses", given);
    }
    package_helper("_overrides", "refuse_overridden")(given, argument.who);
    return given.attr("_loss").cast<AnyLoss>();
  }
  static py::object to(const AnyLoss& value) {
    return package_helper("losses", "_rebuild").object(*name_and_arguments(value));
  }
};

template struct Bridge<AnyLoss>;

void define_losses(py::module_& module) {
  py::class_<AnyLoss>(module, "Loss", py::module_local())
      .def(py::init(&make_loss))
      .def("describe", &name_and_arguments)
      .def("curvature", &AnyLoss::curvature)
      .def("evaluate", &evaluate_loss);
}

}  // namespace proxbase::python
