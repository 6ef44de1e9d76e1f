#include "function_object.hpp"

#include "user_function.hpp"

namespace proxbase::python {

namespace {

std::vector<ClassEntry> classes;

std::shared_ptr<Copies> copies_of(AnyFunction f) {
  return std::make_shared<Copies>(Copies{std::move(f)});
}

}  // namespace

const std::vector<ClassEntry>& registry() { return classes; }

void add_class(const char* name, const char* example, const std::type_info& type,
               std::initializer_list<FieldEntry> fields,
               decltype(ClassEntry::construct) construct) {
  classes.push_back({name, example, type, fields, construct});
}

FunctionObject& FunctionObject::of(py::handle self) {
  auto& object = self.cast<FunctionObject&>();
  if (!object.copies_) object.copies_ = copies_of(UserFunction::lent_by(self));
  return object;
}

py::object FunctionObject::wrap(const AnyFunction& f) {
  if (const auto* const users = f.as<UserFunction>()) return users->copy_of_object();
  const auto entry = std::ranges::find(registry(), std::type_index(f.type()), &ClassEntry::type);
  if (entry == registry().end()) fail<TypeError>(f.name(), "this function has no Python class");
  const py::object type = py::module_::import("proxbase").attr(entry->name);
  py::object self = type.attr("__new__")(type);
  auto& object = self.cast<FunctionObject&>();
  object.copies_ = copies_of(f);
  if (Loans::current) object.loans_ = *Loans::current;
  object.entry_ = &*entry;
  return self;
}

void FunctionObject::initialize(const ClassEntry& entry, const py::tuple& arguments) {
  if (arguments.size() != entry.fields.size())
    fail<TypeError>(entry.name, "takes ", entry.fields.size(), " arguments, got ",
                    arguments.size());
  if (copies_) fail<TypeError>(entry.name, "a function cannot be initialized twice");
  build(entry, arguments);
}

void FunctionObject::build(const ClassEntry& entry, const py::tuple& arguments) {
  Loans loans;
  const Loans::Scope scope(loans);
  copies_ = copies_of(entry.construct(entry, PySequence_Fast_ITEMS(arguments.ptr())));
  loans_ = std::move(loans);
  entry_ = &entry;
}

void FunctionObject::follow_matrices() {
  if (!loans_.are_stale()) return;
  py::tuple arguments(entry_->fields.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) arguments[i] = parameter(i);
  build(*entry_, arguments);
}

const AnyFunction& FunctionObject::lend() {
  follow_matrices();
  if (Loans::current) Loans::current->add(loans_);
  return function();
}

py::object FunctionObject::parameter(std::size_t i) {
  const std::shared_ptr<const Copies> held = copies_;
  Loans loans = loans_;
  const Loans::Scope scope(loans);
  return py::reinterpret_steal<py::object>(entry_->fields.at(i).read(held->original));
}

void FunctionObject::record(const AnyFunction& f, Index failures) {
  convergence_ = f.convergence();
  if (convergence_.failures == failures) return;
  const std::string message = f.name() + ": no convergence in " + to_text(convergence_.iterations) +
                              " iterations; raise maxiter or tol if it takes them, or the problem "
                              "may be infeasible or ill-conditioned";
  const py::object category = package_helper("_function", "ConvergenceWarning").object;
  if (unless_exiting([&] { return PyErr_WarnEx(category.ptr(), message.c_str(), 1); }) < 0)
    throw py::error_already_set();
}

FunctionObject::Lease::Lease(FunctionObject& owner) : owner_(owner) {
  owner.follow_matrices();
  copies_ = owner.copies_;
  if (!std::exchange(copies_->is_leased, true)) return;
  if (copies_->spares.empty()) {
    spare_.push_back(copies_->original);
  } else {
    spare_.splice(spare_.begin(), copies_->spares, copies_->spares.begin());
  }
}

FunctionObject::Lease::~Lease() {
  if (spare_.empty()) copies_->is_leased = false;
  copies_->spares.splice(copies_->spares.begin(), spare_);
}

}  // namespace proxbase::python
