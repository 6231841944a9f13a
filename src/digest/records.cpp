#include "digest/records.hpp"

#include <algorithm>
#include <exception>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "digest/columns.hpp"
#include "digest/fields.hpp"
#include "signatures/roles.hpp"
#include "util/format.hpp"
#include "util/secrets.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Json = nlohmann::json;
using stored::Bounds;

template <typename T, template <typename...> typename Template>
constexpr bool is_a = false;
template <template <typename...> typename Template, typename... Arguments>
constexpr bool is_a<Template<Arguments...>, Template> = true;

template <typename T>
constexpr bool is_number = std::is_integral_v<T> || std::is_same_v<T, GroupRank> || std::is_same_v<T, LocalRank>;

template <std::size_t>
struct AnyMember {
  template <typename T>
  operator T() const {
    std::terminate();
  }
};

template <typename T, std::size_t... index>
constexpr bool takes_members(std::index_sequence<index...>) {
  return requires { T{AnyMember<index>{}...}; };
}

template <typename T, typename Visitor>
void for_each_field(Visitor visit) {
  constexpr std::size_t count = std::tuple_size_v<std::remove_const_t<decltype(stored::fields<T>)>>;
  static_assert(
      takes_members<T>(std::make_index_sequence<count>()) && !takes_members<T>(std::make_index_sequence<count + 1>()),
      "digest/fields.hpp must name every member");
  const auto visit_stored = [&]<typename Field>(const Field& field) {
    if constexpr (!std::is_same_v<Field, stored::Elsewhere>) {
      visit(field);
    }
  };
  std::apply([&](const auto&... field) { (visit_stored(field), ...); }, stored::fields<T>);
}

/// JSON holds only UTF-8, but a log can hold any bytes, so unprintable text is stored as a list of bytes.
Json encode_text(std::string_view plain) {
  const std::string text = mask_secrets(plain);
  return printable(text) == text ? Json(text)
                                 : Json{{"bytes", Json(std::vector<std::uint8_t>(text.begin(), text.end()))}};
}

/// Null for what is unknown or empty, which is left out.
template <typename T>
Json encode(const T& value) {
  if constexpr (is_a<T, std::optional>) {
    return value ? encode(*value) : Json();
  } else if constexpr (std::is_same_v<T, bool>) {
    return value;
  } else if constexpr (is_number<T>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_enum_v<T>) {
    return stored::words<T>.at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return encode_text(value);
  } else if constexpr (std::is_same_v<T, LineText>) {
    return encode_text(value.str());
  } else if constexpr (std::is_same_v<T, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, EpochTime>) {
    return value.time_since_epoch().count();
  } else if constexpr (std::is_same_v<T, LogTime>) {
    return value.to_stored();
  } else if constexpr (std::is_same_v<T, MemberList>) {
    Json runs = Json::array();
    for (const MemberList::Run& run : value.runs()) {
      runs.push_back({run.first, run.stride, run.count});
    }
    return runs;
  } else if constexpr (is_a<T, std::vector>) {
    Json items = Json::array();
    for (const auto& item : value) {
      items.push_back(encode(item));
    }
    return items;
  } else if constexpr (std::is_same_v<T, Event>) {
    Json object;
    value.visit([&]<typename Kind>(const Kind& event) {
      static_assert(!stored::kind_name<Kind>.empty(), "digest/fields.hpp must name every event");
      object[stored::kind_name<Kind>] = encode(event);
    });
    return object;
  } else {
    Json object = Json::object();
    for_each_field<T>([&](const auto& field) {
      const auto& member = value.*field.member;
      if constexpr (requires { member.empty(); }) {
        if (member.empty()) {
          return;
        }
      }
      if (Json encoded = encode(member); !encoded.is_null()) {
        object[field.name] = std::move(encoded);
      }
    });
    return object;
  }
}

void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw RecordError(otherwise);
  }
}

std::int64_t decode_number(const Json& json, Bounds bounds) {
  require(json.is_number_integer(), "a number is something else");
  const auto number = json.get<std::int64_t>();
  require(number >= bounds.least && number <= bounds.most, "a number is out of range");
  return number;
}

std::string decode_text(const Json& json) {
  if (json.is_string()) {
    return json;
  }
  std::string text;
  for (const Json& byte : json.at("bytes")) {
    text += static_cast<char>(decode_number(byte, {0, 255}));
  }
  return text;
}

MemberList decode_members(const Json& json) {
  std::vector<MemberList::Run> runs;
  for (const Json& run : json) {
    const auto part = [&](std::size_t index) {
      return static_cast<int>(decode_number(run.at(index), {0, max_world_size}));
    };
    runs.push_back({part(0), part(1), part(2)});
  }
  std::optional<MemberList> members = MemberList::from_runs(std::move(runs));
  require(members.has_value(), "a list of ranks is impossible");
  return std::move(*members);
}

template <typename T>
T decode(const Json& json, Bounds bounds = {});

/// A kind that a later release added is read as `Seen`, which says only that somebody wrote a line.
template <typename... Kinds>
Event decode_event(const Json& json, KindList<Kinds...> /*kinds*/) {
  require(json.is_object() && json.size() == 1, "an event has no kind");
  const std::string& name = json.begin().key();
  Event event;
  std::ignore = ((name == stored::kind_name<Kinds> && (event = decode<Kinds>(json.front()), true)) || ...);
  return event;
}

template <typename T>
T decode(const Json& json, Bounds bounds) {
  if constexpr (is_a<T, std::optional>) {
    return decode<typename T::value_type>(json, bounds);
  } else if constexpr (std::is_same_v<T, bool>) {
    return json.get<bool>();
  } else if constexpr (is_number<T>) {
    constexpr std::int64_t widest_small = std::is_unsigned_v<T> ? UINT32_MAX : max_world_size;
    constexpr std::int64_t widest = sizeof(T) == sizeof(int) ? widest_small : stored::any_number.most;
    return static_cast<T>(decode_number(json, {bounds.least, std::min(bounds.most, widest)}));
  } else if constexpr (std::is_enum_v<T>) {
    const auto word = std::ranges::find(stored::words<T>, decode_text(json));
    require(word != stored::words<T>.end(), "a word is not known");
    return static_cast<T>(word - stored::words<T>.begin());
  } else if constexpr (std::is_convertible_v<T, std::string_view> || std::is_same_v<T, LineText>) {
    return decode_text(json);
  } else if constexpr (std::is_same_v<T, Duration>) {
    return Duration(decode_number(json, {-bounds.most, bounds.most}));
  } else if constexpr (std::is_same_v<T, EpochTime>) {
    return EpochTime(EpochTime::duration(decode_number(json, {1, latest_time.time_since_epoch().count()})));
  } else if constexpr (std::is_same_v<T, LogTime>) {
    return LogTime::from_stored(decode_number(json, bounds));
  } else if constexpr (std::is_same_v<T, MemberList>) {
    return decode_members(json);
  } else if constexpr (is_a<T, std::vector>) {
    require(json.is_array(), "a list is something else");
    T items;
    items.reserve(json.size());
    for (const Json& item : json) {
      items.push_back(decode<typename T::value_type>(item, bounds));
    }
    return items;
  } else if constexpr (std::is_same_v<T, Event>) {
    return decode_event(json, AllEventKinds());
  } else {
    require(json.is_object(), "a record is something else");
    T value{};
    for_each_field<T>([&]<typename Type>(const stored::Field<T, Type>& field) {
      if (const auto found = json.find(field.name); found != json.end()) {
        value.*field.member = decode<Type>(*found, field.bounds);
      }
    });
    return value;
  }
}

FileFacts decode_file(const Json& json) {
  auto facts = decode<FileFacts>(json);
  require(!facts.name.empty(), "a file has no name");
  if (facts.log) {
    for (const LastLine& line : facts.log->last_lines) {
      require(line.origin < facts.log->origins.size(), "a line has a writer that the log lacks");
    }
    for (const PlainLine& line : facts.log->plain_lines) {
      require(std::ranges::all_of(line.origins, [&](std::size_t origin) { return origin < facts.log->origins.size(); }),
              "a line has a writer that the log lacks");
    }
  }
  for (const HostFacts& host : facts.hosts) {
    for (const Reading& reading : host.readings) {
      require(reading.device < (reading.is_of_gpu() ? host.gpus.size() : host.devices.size()),
              "a reading is of a device that the host lacks");
    }
  }
  if (facts.dump) {
    facts.dump->operations = decode_columns(json.at("dump").at("operations").get<Columns>(), *facts.dump);
  }
  return facts;
}

/// Digests from the first release store an error's text and cause, but not its kind.
void add_missing_kind(Raised& raised) {
  raised.kind = make_raised(raised.text, built_in_signatures()).kind;
  if (raised.kind.basis != RoleBasis::signature || (raised.kind.role == Role::own) != raised.cause.has_value()) {
    raised.kind = {.role = raised.cause ? Role::own : Role::after_effect};
  }
  raised.has_traceback = raised.presumed || !raised.site.empty();
}

/// Digests from the first release lack the step count of each line, and show a launcher's signal only in the text.
void add_missing_steps(Observation& observation, const Log& log) {
  observation.steps_so_far = log.observations.empty() ? 0 : log.observations.back().steps_so_far;
  if (const auto* progress = observation.event.get<Progress>()) {
    const auto earlier = log.observations | std::views::reverse;
    const auto last = std::ranges::find_if(earlier, is_any<Progress>, &Observation::event);
    // Each rank prints the same steps, so only those beyond the last stretch are new.
    const std::int64_t counted = last != earlier.end() ? last->event.as<Progress>().step : -1;
    if (progress->step > counted) {
      observation.steps_so_far += progress->step > std::max(progress->first_step, counted + 1) ? 2 : 1;
    }
  } else if (is_any<Cancelled>(observation.event)) {
    observation.event.edit<Cancelled>().by_launcher = contains(observation.text.str(), " signal");
  }
}

void add_observation(const Json& json, std::vector<FileFacts>& files) {
  require(!files.empty() && files.back().log, "a line belongs to no log");
  Log& log = *files.back().log;
  auto observation = decode<Observation>(json);
  require(observation.origin < log.origins.size() && (!observation.group || *observation.group < log.groups.size()),
          "a line has a writer or a group that the log lacks");
  if (is_any<Raised>(observation.event) && !json.at("event").front().contains("kind")) {
    add_missing_kind(observation.event.edit<Raised>());
  }
  if (!json.contains("steps_so_far")) {
    add_missing_steps(observation, log);
  }
  log.observations.push_back(std::move(observation));
}

}  // namespace

std::string encode_records(const FileFacts& facts) {
  Json file = encode(facts);
  if (facts.dump) {
    file["dump"]["operations"] = encode_columns(facts.dump->operations);
  }
  std::string lines = fmt::format("{{\"file\":{}}}\n", file.dump());
  for (std::size_t index = 0; facts.log && index < facts.log->observations.size(); ++index) {
    lines += fmt::format("{{\"observation\":{}}}\n", encode(facts.log->observations[index]).dump());
  }
  return lines;
}

void decode_record(std::string_view line, std::vector<FileFacts>& files) {
  try {
    const Json record = Json::parse(line);
    if (const auto file = record.find("file"); file != record.end()) {
      files.push_back(decode_file(*file));
    } else if (const auto observation = record.find("observation"); observation != record.end()) {
      add_observation(*observation, files);
    }
  } catch (const Json::exception&) {
    throw RecordError("a record is malformed");
  }
}

}  // namespace culprit
