
#include <nlohmann/json.hpp>
#include <utility>

#include "dumps/decoders.hpp"
#include "util/format.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;
using Kind = Value::Kind;

class Handler final : public nlohmann::json_sax<Json> {
 public:
  Handler(DumpStack& stack, std::size_t size) : stack_(stack), size_(size) {}

  bool null() override { return push({}); }
  bool boolean(bool value) override { return push(Value::of(value ? 1 : 0)); }
  bool number_integer(number_integer_t value) override { return push(Value::of(value)); }
  bool number_unsigned(number_unsigned_t value) override {
    return push(std::in_range<std::int64_t>(value) ? Value::of(static_cast<std::int64_t>(value)) : Value{});
  }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return push(Value::of_real(value)); }
  bool binary(binary_t& /*value*/) override { return push({}); }
  bool key(string_t& text) override { return string(text); }

  bool string(string_t& text) override {
    stack_.push_string(text);
    return true;
  }

  bool start_object(std::size_t /*size*/) override { return open(Kind::dict); }
  bool end_object() override { return close(Kind::dict); }
  bool start_array(std::size_t /*size*/) override { return open(Kind::list); }
  bool end_array() override { return close(Kind::list); }

  bool parse_error(std::size_t position, const std::string& /*token*/, const Json::exception& /*error*/) override {
    if (position > size_) {
      throw BrokenOff("is cut short");
    }
    throw DumpError(fmt::format("is not valid JSON at byte {}", position));
  }

 private:
  bool push(const Value& value) {
    stack_.push(value);
    return true;
  }

  bool open(Kind kind) {
    stack_.open(kind);
    return true;
  }

  bool close(Kind kind) {
    stack_.fill(kind);
    return true;
  }

  DumpStack& stack_;
  std::size_t size_;
};

}  // namespace

void decode_json(std::string_view bytes, DumpStack& stack) {
  Handler handler(stack, bytes.size());
  Json::sax_parse(bytes.begin(), bytes.end(), &handler);
}

}  // namespace culprit
