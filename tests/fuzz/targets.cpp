#include "fuzz/targets.hpp"

#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "assemble/assemble.hpp"
#include "culprit/report.hpp"
#include "diagnosis/attempts.hpp"
#include "digest/records.hpp"
#include "dumps/read_dump.hpp"
#include "logs/read_log.hpp"
#include "pipeline/read_file.hpp"
#include "util/text.hpp"

namespace culprit::test {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

const Catalog& catalog() {
  static const Catalog instance;
  return instance;
}

template <typename T>
std::string show(const std::optional<T>& value) {
  if constexpr (std::is_same_v<T, EpochTime>) {
    return value ? std::to_string(value->time_since_epoch().count()) : "-";
  } else {
    return value ? std::to_string(*value) : "-";
  }
}

std::vector<FileFacts> read_parts(std::string_view bytes, const Options& options) {
  constexpr std::string_view divider = "\n@@@ ";
  std::vector<FileFacts> files;
  std::string name = "job.log";
  while (true) {
    const std::size_t end = bytes.find(divider);
    Stream stream = Stream::over(bytes.substr(0, end));
    for (FileFacts& facts : read_stream(name, stream, catalog(), options)) {
      files.push_back(std::move(facts));
    }
    const std::size_t name_end = end == std::string_view::npos ? end : bytes.find('\n', end + divider.size());
    if (name_end == std::string_view::npos) {
      return files;
    }
    name = bytes.substr(end + divider.size(), name_end - end - divider.size());
    bytes.remove_prefix(name_end + 1);
  }
}

Options small_job() { return {.pickle_decoder = PickleDecoder::native, .limits = {.world_size = 512}}; }

void check_reports(std::vector<FileFacts> files) {
  Diagnosis diagnosis;
  try {
    diagnosis = diagnose_attempts(assemble(std::move(files), small_job()));
  } catch (const InputError&) {
    return;
  }
  for (const Party& culprit : diagnosis.culprits) {
    require(culprit.rank < std::ssize(diagnosis.ranks), "a culprit is a rank of the job");
    require(diagnosis.failure != Failure::none, "a healthy job has no culprit");
  }
  std::ostringstream json;
  write_json(json, diagnosis);
  require(nlohmann::json::accept(json.str()), "the JSON is valid");
  std::ostringstream page;
  write_html(page, diagnosis);
  require(!contains(page.view(), "<script"), "the page holds no script");
  std::stringstream text;
  write_text(text, diagnosis);
  for (std::string line; std::getline(text, line);) {
    require(printable(line) == line, "the text is printable");
  }
}

}  // namespace

std::string spell_out(const Dump& dump) {
  std::ostringstream out;
  for (const DumpGroup& group : dump.groups) {
    out << "group " << show(group.local_id) << ' ' << group.name.value_or("-") << ' ' << group.description << ' '
        << group.has_p2p << group.has_collectives << group.p2p_takes_numbers << ' '
        << (group.counters ? group.counters->enqueued : -1) << ' ' << (group.counters ? group.counters->completed : -1);
    for (const Rank rank : group.members.value_or(MemberList()).expand()) {
      out << ' ' << rank;
    }
    out << '\n';
  }
  for (const Operation& operation : dump.operations) {
    const Call& call = dump.calls.at(operation.call);
    out << operation.group << ' ' << call.name << ' ' << show(call.input_elements) << ' ' << call.dtype << ' '
        << call.site << ' ' << show(operation.seq) << ' ' << show(operation.created) << ' ' << show(operation.completed)
        << ' ' << show(operation.peer) << ' ' << show(operation.pair_index) << ' ' << static_cast<int>(operation.kind)
        << static_cast<int>(operation.state) << operation.timed_out << operation.overtaken << operation.continues_batch
        << ' ' << (operation.duration ? operation.duration->count() : -1) << '\n';
  }
  const DumpTraits& traits = dump.traits;
  out << traits.wrapped << traits.filtered << traits.timing << traits.gloo << ' ' << traits.entry_count << ' '
      << show(traits.newest);
  return out.str();
}

void fuzz_pickle(std::string_view bytes) {
  FileFacts native;
  FileFacts python;
  read_pickle_dump(bytes, PickleDecoder::native, native);
  read_pickle_dump(bytes, PickleDecoder::python, python);
  require(native.dump || !native.problems.empty(), "a dump that is not read has a reason");
  if (native.problems.empty() && python.problems.empty()) {
    require(spell_out(*native.dump) == spell_out(*python.dump), "the decoders agree");
  }
}

void fuzz_log(std::string_view bytes) {
  Stream stream = Stream::over(bytes);
  FileFacts facts;
  read_log(stream, catalog(), facts);
  for (const Observation& observation : facts.log->observations) {
    require(observation.origin < facts.log->origins.size(), "an observation has an origin");
    require(!observation.group || *observation.group < facts.log->groups.size(), "its group exists");
    require(observation.line > 0, "it has a line");
  }
}

void fuzz_report(std::string_view bytes) { check_reports(read_parts(bytes, small_job())); }

void fuzz_digest(std::string_view bytes) {
  std::vector<FileFacts> files;
  std::istringstream lines{std::string(bytes)};
  try {
    for (std::string line; std::getline(lines, line);) {
      decode_record(line, files);
    }
  } catch (const RecordError&) {
    return;
  }
  check_reports(std::move(files));
}

}  // namespace culprit::test
