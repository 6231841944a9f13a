#include "pipeline/read_text.hpp"

#include "hosts/placements.hpp"
#include "hosts/tool_output.hpp"
#include "input/file_kind.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"

namespace culprit {
namespace {

std::vector<Placement> read_pods(Stream& stream, const Limits& limits) {
  std::string buffer;
  const std::optional<std::string_view> text = stream.read_rest(buffer, limits.dump_mib << 20U);
  if (!text) {
    throw ReadError(fmt::format("is larger than {} MiB; --limit dump-mib=N raises that limit", limits.dump_mib));
  }
  std::optional<std::vector<Placement>> placements = read_pod_list(*text);
  if (!placements) {
    throw ReadError("is a list of pods whose JSON is cut or damaged");
  }
  return std::move(*placements);
}

}  // namespace

void read_text(Stream& stream, const Catalog& catalog, const Options& options, const LogAccess& access,
               FileFacts& facts) {
  const std::string_view head = stream.peek(head_size).substr(0, head_size);
  if (is_pod_list(head)) {
    facts.placements = read_pods(stream, options.limits);
    return;
  }
  if (holds_tool_output(head)) {
    ToolOutput tools(facts.name);
    Stream shared([&](std::span<char> buffer) {
      const std::size_t count = stream.read(buffer);
      tools.feed({buffer.data(), count});
      return count;
    });
    read_log(shared, catalog, facts, {.reads_ahead = access.reads_ahead}, options.keep_context);
    append(facts.hosts, std::move(tools).finish());
  } else {
    read_log(stream, catalog, facts, access, options.keep_context);
  }
  if (!facts.hosts.empty() && !tells_of_a_job(facts)) {
    facts.log.reset();
  }
}

}  // namespace culprit
