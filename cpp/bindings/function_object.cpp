#include "function_object.hpp"

#include "user_function.hpp"

namespace proxbase::python {

namespace {

std::vector<ClassEntry> classes;

std::shared_ptr<Copies> copies_of(AnyFunction f, Loans loans = {}) {
  return std::make_shared<Copies>(Copies{std::move(f), std::move(loans)});
}

/// pybind11's cast looks up both types in hash tables, which takes a sixth of a small call. An
/// initialized instance with no other C++ base needs none of that.
FunctionObject& held_by(py::handle self) {
  const auto* const instance = reinterpret_cast<py::detail::instance*>(self.ptr());
  if (PyObject_TypeCheck(self.ptr(), FunctionObject::type) != 0 && instance->simple_layout &&
      instance->simple_holder_constructed)
    return *static_cast<FunctionObject*>(instance->simple_value_holder[0]);
  return self.cast<FunctionObject&>();
}

}  // namespace

const std::vector<ClassEntry>& registry() { return classes; }

void add_class(const char* name, const char* example, const std::type_info& type,
               std::initializer_list<FieldEntry> fields,
               decltype(ClassEntry::construct) construct) {
  classes.push_back({name, example, type, fields, construct});
}

FunctionObject& FunctionObject::of(py::handle self) {
  FunctionObject& object = held_by(self);
  const py::scoped_critical_section guard(self);
  if (!object.copies_) {
    object.self_ = self;
    object.copies_ = copies_of(UserFunction::lent_by(self));
  }
  return object;
}

py::object FunctionObject::wrap(const AnyFunction& f) {
  if (const auto* const users = f.as<UserFunction>()) return users->copy_of_object();
  const auto entry = std::ranges::find(registry(), std::type_index(f.type()), &ClassEntry::type);
  if (entry == registry().end()) fail<TypeError>(f.name(), "this function has no Python class");
  const py::object cls = py::module_::import("proxbase").attr(entry->name);
  py::object self = cls.attr("__new__")(cls);
  auto& object = self.cast<FunctionObject&>();
  object.self_ = self;
  object.copies_ = copies_of(f, Loans::current ? *Loans::current : Loans());
  object.entry_ = &*entry;
  return self;
}

void FunctionObject::initialize(py::handle self, const ClassEntry& entry,
                                const py::tuple& arguments) {
  if (arguments.size() != entry.fields.size())
    fail<TypeError>(entry.name, "takes ", entry.fields.size(), " arguments, got ",
                    arguments.size());
  auto& object = self.cast<FunctionObject&>();
  if (object.copies_) fail<TypeError>(entry.name, "a function cannot be initialized twice");
  object.self_ = self;
  object.build(entry, arguments);
  object.entry_ = &entry;
}

void FunctionObject::build(const ClassEntry& entry, const py::tuple& arguments) {
  Loans loans;
  const Loans::Scope scope(loans);
  AnyFunction f = entry.construct(entry, PySequence_Fast_ITEMS(arguments.ptr()));
  std::shared_ptr<Copies> built = copies_of(std::move(f), std::move(loans));
  const py::scoped_critical_section guard(self_);
  copies_.swap(built);
}

std::shared_ptr<Copies> FunctionObject::copies() const {
  const py::scoped_critical_section guard(self_);
  return copies_;
}

std::shared_ptr<Copies> FunctionObject::current_copies() {
  if (std::shared_ptr<Copies> held = copies(); !held->loans.are_stale()) return held;
  py::tuple arguments(entry_->fields.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = parameter(i);
  build(*entry_, arguments);
  return copies();
}

std::shared_ptr<const AnyFunction> FunctionObject::function() const {
  const std::shared_ptr<const Copies> held = copies();
  return {held, &held->original};
}

AnyFunction FunctionObject::lend() {
  const std::shared_ptr<const Copies> held = current_copies();
  if (Loans::current) Loans::current->add(held->loans);
  return held->original;
}

py::object FunctionObject::parameter(std::size_t i) {
  const std::shared_ptr<const Copies> held = copies();
  Loans loans = held->loans;
  const Loans::Scope scope(loans);
  return py::reinterpret_steal<py::object>(entry_->fields.at(i).read(held->original));
}

Convergence FunctionObject::convergence() const {
  const py::scoped_critical_section guard(self_);
  return convergence_;
}

void FunctionObject::record(const AnyFunction& f, Index failures) {
  const Convergence& report = f.convergence();
  {
    const py::scoped_critical_section guard(self_);
    convergence_ = report;
  }
  if (report.failures == failures) return;
  const std::string message = f.name() + ": no convergence in " + to_text(report.iterations) +
                              " iterations; raise maxiter or tol if it takes them, or the problem "
                              "may be infeasible or ill-conditioned";
  const py::object category = package_helper("_function", "ConvergenceWarning").object;
  if (unless_exiting([&] { return PyErr_WarnEx(category.ptr(), message.c_str(), 1); }) < 0)
    throw py::error_already_set();
}

FunctionObject::Lease::Lease(FunctionObject& owner)
    : owner_(owner), copies_(owner.current_copies()) {
  const py::scoped_critical_section guard(owner_.self_);
  if (!std::exchange(copies_->is_leased, true)) return;
  if (copies_->spares.empty()) {
    spare_.push_back(copies_->original);
  } else {
    spare_.splice(spare_.begin(), copies_->spares, copies_->spares.begin());
  }
}

FunctionObject::Lease::~Lease() {
  const py::scoped_critical_section guard(owner_.self_);
  if (spare_.empty()) copies_->is_leased = false;
  copies_->spares.splice(copies_->spares.begin(), spare_);
}

}  // namespace proxbase::python
