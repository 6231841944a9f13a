#include <pybind11/embed.h>

#include <mutex>

#include "dumps/decoders.hpp"
#include "util/format.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

namespace py = pybind11;
using Kind = Value::Kind;

// check_pickle() has already refused every opcode that names code; find_class is a second safeguard.
constexpr const char* loader_source = R"(
import _io, _pickle

class PlainUnpickler(_pickle.Unpickler):
    def find_class(self, module, name):
        raise _pickle.UnpicklingError("it names a class or function")

def load(data):
    return PlainUnpickler(_io.BytesIO(data), encoding="latin-1").load()
)";

/// Isolated: no environment, no site packages, and nothing imported from the current folder, which may hold the logs.
void start_interpreter() {
  if (Py_IsInitialized() != 0) {
    return;
  }
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  config.site_import = 0;
  config.write_bytecode = 0;
  // Without this, libpython takes its standard library from the first python3 on PATH.
  PyConfig_SetBytesString(&config, &config.program_name, CULPRIT_PYTHON_EXECUTABLE);
  const PyStatus status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0) {
    throw DumpError(fmt::format("needs Python, which did not start: {}", status.err_msg));
  }
  // The interpreter lives until the process ends, and any thread may be the next to need it.
  py::detail::get_internals();
  PyEval_SaveThread();
}

class Converter {
 public:
  /// Shared references can make a few bytes stand for any number of values.
  Converter(DumpStack& stack, std::size_t file_size) : stack_(stack), budget_(100'000 + (file_size * 16)) {}

  // NOLINTNEXTLINE(misc-no-recursion): the stack refuses deep nesting.
  void convert(py::handle object) {
    spend(1);
    if (py::isinstance<py::str>(object)) {
      convert_string(object);
    } else if (py::isinstance<py::int_>(object)) {
      int overflow = 0;
      const std::int64_t number = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
      stack_.push(overflow == 0 ? Value::of(number) : Value{});
    } else if (py::isinstance<py::float_>(object)) {
      stack_.push(Value::of_real(PyFloat_AsDouble(object.ptr())));
    } else if (py::isinstance<py::dict>(object)) {
      stack_.open(Kind::dict);
      for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(object)) {
        convert(key);
        convert(value);
      }
      stack_.fill(Kind::dict);
    } else if (py::isinstance<py::list>(object) || py::isinstance<py::tuple>(object)) {
      stack_.open(Kind::list);
      for (const py::handle item : object) {
        convert(item);
      }
      stack_.fill(Kind::list);
    } else {
      stack_.push({});
    }
  }

 private:
  void convert_string(py::handle object) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
    if (text == nullptr) {
      PyErr_Clear();  // A lone surrogate.
      stack_.push_string("?");
      return;
    }
    spend(static_cast<std::size_t>(size) / 64);
    stack_.push_string({text, static_cast<std::size_t>(size)});
  }

  void spend(std::size_t cost) {
    if (cost > budget_) {
      throw DumpError("is malformed: it refers to far more data than it holds");
    }
    budget_ -= cost;
  }

  DumpStack& stack_;
  std::size_t budget_;
};

py::object load(std::string_view bytes) {
  // Never destroyed, like the interpreter.
  static const py::handle loader = [] {
    const py::dict scope;
    scope["__builtins__"] = py::module_::import("builtins");
    py::exec(loader_source, scope);
    return py::object(scope["load"]).release();
  }();
  return loader(py::bytes(bytes.data(), bytes.size()));
}

}  // namespace

void decode_python_pickle(std::string_view bytes, DumpStack& stack) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  start_interpreter();
  const py::gil_scoped_acquire interpreter_lock;
  try {
    py::object data = load(bytes);
    // A script that pickles what PyTorch returned, which is already a pickle, wraps it as bytes.
    if (py::isinstance<py::bytes>(data)) {
      const auto inner = data.cast<std::string>();
      check_pickle(inner);
      data = load(inner);
    }
    Converter(stack, bytes.size()).convert(data);
  } catch (const py::error_already_set& error) {
    const std::string_view message = error.what();
    throw DumpError("was refused by Python: " + clip(message.substr(0, message.find('\n')), 120));
  }
}

std::optional<std::string> embedded_python_version() {
  return fmt::format("{}.{}", PY_MAJOR_VERSION, PY_MINOR_VERSION);
}

}  // namespace culprit
