#include "function_object.hpp"

#include "user_function.hpp"

namespace proxbase::python {

namespace {
std::vector<ClassEntry> classes;
}

const std::vector<ClassEntry>& registry() { return classes; }

void add_class(const char* name, const char* example, const std::type_info& type,
               std::initializer_list<FieldEntry> fields,
               decltype(ClassEntry::construct) construct) {
  classes.push_back({name, example, type, fields, construct});
}

FunctionObject& FunctionObject::of(py::handle self) {
  auto& object = self.cast<FunctionObject&>();
  if (!object.function_) object.function_ = UserFunction::lent_by(self);
  return object;
}

py::object FunctionObject::wrap(const AnyFunction& f) {
  if (const auto* const users = f.as<UserFunction>()) return users->copy_of_object();
  const auto entry = std::ranges::find(registry(), std::type_index(f.type()), &ClassEntry::type);
  if (entry == registry().end()) fail<TypeError>(f.name(), "this function has no Python class");
  const py::object type = py::module_::import("proxbase").attr(entry->name);
  py::object self = type.attr("__new__")(type);
  auto& object = self.cast<FunctionObject&>();
  object.function_ = f;
  object.entry_ = &*entry;
  return self;
}

void FunctionObject::initialize(const ClassEntry& entry, const py::tuple& arguments) {
  if (arguments.size() != entry.fields.size())
    fail<TypeError>(entry.name, "takes ", entry.fields.size(), " arguments, got ",
                    arguments.size());
  AnyFunction made = entry.construct(entry, PySequence_Fast_ITEMS(arguments.ptr()));
  if (function_) fail<TypeError>(entry.name, "a function cannot be initialized twice");
  function_ = std::move(made);
  entry_ = &entry;
}

void FunctionObject::record(const AnyFunction& f, Index failures) {
  convergence_ = f.convergence();
  if (convergence_.failures == failures) return;
  const std::string message = f.name() + ": no convergence in " + to_text(convergence_.iterations) +
                              " iterations; raise maxiter or tol, or the problem may be infeasible";
  if (PyErr_WarnEx(package_helper("_function", "ConvergenceWarning").ptr(), message.c_str(), 1) < 0)
    throw py::error_already_set();
}

FunctionObject::Lease::Lease(FunctionObject& owner) : owner_(owner) {
  if (!std::exchange(owner.leased_, true)) return;
  if (owner.spares_.empty()) {
    spare_.push_back(*owner.function_);
  } else {
    spare_.splice(spare_.begin(), owner.spares_, owner.spares_.begin());
  }
}

FunctionObject::Lease::~Lease() {
  if (spare_.empty()) owner_.leased_ = false;
  owner_.spares_.splice(owner_.spares_.begin(), spare_);
}

}  // namespace proxbase::python
