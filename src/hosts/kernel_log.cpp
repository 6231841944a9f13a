#include "hosts/kernel_log.hpp"

#include <algorithm>

#include "hosts/scan.hpp"
#include "model/node_name.hpp"
#include "timeline/zones.hpp"
#include "util/shape_cache.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

using Kind = KernelEvent::Kind;
using Groups = Regex::Groups;

constexpr std::string_view link_up = ": Link up";

/// A known kernel message. `fill` copies its fields from the groups of the regex.
struct Message {
  Kind kind = Kind::boot;
  std::string_view needle;
  Regex shape;
  void (*fill)(const Groups&, KernelEvent&) = nullptr;
};

void fill_xid(const Groups& groups, KernelEvent& event) {
  event.bus = parse_bus_id(groups[1]);
  // The driver has one more line for a GPU that is gone, which some versions print without the Xid.
  event.code = static_cast<int>(parse_integer(groups[2]).value_or(xid_fell_off_the_bus));
  event.pid = parse_integer(groups[3]);
  event.fatal = contains(groups[4], " Fatal");
}

void fill_code(const Groups& groups, KernelEvent& event) {
  event.code = static_cast<int>(parse_integer(groups[1]).value_or(0));
}

void fill_pid(const Groups& groups, KernelEvent& event) { event.pid = parse_integer(groups[1]); }
void fill_device(const Groups& groups, KernelEvent& event) { event.device = groups[1]; }

/// These are tried only on lines that pass may_tell_of_an_event(), so it must accept each of them.
const std::vector<Message>& messages() {
  static const std::vector<Message> all = {
      {Kind::xid, "NVRM: Xid (",
       Regex(R"(NVRM: Xid \((?:PCI:)?([0-9a-fA-F:.]+)[^)]*\): (\d{1,3}),(?: pid='?(\d{1,9}))?(.*))"), fill_xid},
      {Kind::xid, "has fallen off the bus", Regex(R"(NVRM: GPU (?:at )?(?:PCI:)?([0-9a-fA-F:.]*\w):? .*has fallen)"),
       fill_xid},
      {Kind::switch_error, ": SXid (PCI:", Regex(R"(SXid \(PCI:\S+\): (\d{1,6}), Fatal)"), fill_code},
      {Kind::oom_kill, "ut of memory: Kill", Regex(R"(ut of memory: Kill(?:ed)? process (\d{1,9}))"), fill_pid},
      {Kind::link_down, ": Link down", Regex(R"((?:mlx\d_\w+|ena|efa|ice|ionic)\b.*?([\w.@-]{1,40}): Link down)"),
       fill_device},
      {Kind::link_down, "NIC Link is Down", Regex(R"(\b(?:ice|i40e|bnxt_en) .*?([\w.@-]{1,40}):? NIC Link is Down)"),
       fill_device},
      {Kind::link_down, "Port module event",
       Regex(R"(mlx\d_core ([0-9a-f:.]{7,16}): Port module event.*Cable (?:unplugged|error))"), fill_device},
      {Kind::link_down, "health compromised", Regex(R"(mlx\d_core ([0-9a-f:.]{7,16}): .*health compromised)"),
       fill_device},
      {Kind::link_up, link_up, Regex(R"(([\w.@-]{1,40}): Link up)"), fill_device},
      {Kind::link_up, "Port module event", Regex(R"(mlx\d_core ([0-9a-f:.]{7,16}): Port module event.*Cable plugged)"),
       fill_device},
      {Kind::link_up, "NIC Link is Up", Regex(R"(([\w.@-]{1,40}):? NIC Link is Up)"), fill_device},
      {Kind::blocked_task, "blocked for more than", Regex(R"(INFO: task .*:(\d{1,9}) blocked for more than)"),
       fill_pid},
      {Kind::storage_error, "nfs: server ", Regex(R"(nfs: server \S+ not responding)")},
      {Kind::storage_error, "LustreError: ", Regex("LustreError: ")},
      {Kind::lockup, "BUG: soft lockup", Regex(R"(soft lockup - CPU.*:(\d{1,9})\])"), fill_pid},
      {Kind::boot, "Linux version ", Regex(R"(Linux version \d\S* \(\S+@)")},
  };
  return all;
}

/// The prefix before a kernel message.
struct Frame {
  std::optional<Stamp> stamp;
  std::optional<Duration> uptime;
  std::string_view host;
  std::size_t length = 0;
  bool is_the_kernels = false;  ///< Only a kernel log has such a prefix.
};

/// The frame that begins at `start`, if it is one that only a kernel log has.
std::optional<Frame> read_frame_at(std::string_view text, std::size_t start) {
  static const Regex journal(
      R"(^((?:\w{3} )?\d{4}-\d\d-\d\d[T ]\S+(?: [A-Z]{3,4})?|\w{3} +\d+ [\d:.]{8,}|[1-3]\d{9}\.\d+|\[ *(\d{1,9})\.\d{6}\]))"
      // RFC 5424 has no colon, but a pid, a message's id, structured data and perhaps a byte-order mark.
      R"( (?:-|([\w.-]+)) kernel(?:: |:? \S+ \S+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+) +(?:\xEF\xBB\xBF)?))"
      R"((?:\[ *(\d{1,9})\.\d{6}\] ?)?)");
  static const Regex dmesg(
      R"(^(?:<\d>)?(\[\w{3} \w{3} +\d+ [\d:]{8}(?: \w+)? \d{4}\]|\d{4}-\d\d-\d\dT[\d:]{8},\d{6}\S*|\[ *(\d{1,9})\.\d{6}\]) ?)");
  const std::string_view rest = text.substr(start);
  std::optional<Groups> groups = journal.find(rest);
  groups = groups ? groups : dmesg.find(rest);
  if (!groups) {
    return std::nullopt;
  }
  Frame frame{.stamp = find_stamp((*groups)[1]), .host = (*groups)[3], .length = start + (*groups)[0].size()};
  if (const auto epoch = parse_integer((*groups)[1].substr(0, (*groups)[1].find('.')))) {
    frame.stamp = Stamp{LogTime::from_utc(EpochTime(std::chrono::seconds(*epoch))), Duration::zero()};
  }
  if (const auto seconds = parse_integer((*groups)[2].empty() ? (*groups)[4] : (*groups)[2])) {
    frame.uptime = std::chrono::seconds(*seconds);
  }
  // `dmesg -T` and `--time-format iso` prefixes look like any logger's, so the text must also look like the kernel's.
  frame.is_the_kernels = frame.uptime || !frame.host.empty() ||
                         contains_any(rest, {"NVRM", "mlx", "audit", "pci", "perf: ", "Linux version"});
  // pdsh puts "node1: " in front.
  if (frame.host.empty() && start > 2 && text.find(": ") == start - 2 &&
      is_plain_host_name(text.substr(0, start - 2))) {
    frame.host = text.substr(0, start - 2);
  }
  return frame;
}

/// Finds the kernel's prefix after any others. A wrapper's timestamp is ignored: it says when the log was collected.
Frame read_frame(std::string_view text) {
  constexpr std::size_t longest_prefix = 160;
  for (std::size_t start = 0; start < std::min(text.size(), longest_prefix); ++start) {
    const bool begins_word = text[start] == '[' || (text[start] != ' ' && (start == 0 || !is_word(text[start - 1])));
    if (const std::optional<Frame> frame = begins_word ? read_frame_at(text, start) : std::nullopt) {
      return *frame;
    }
  }
  return {};
}

/// Cheap, because every line that is parsed comes this way.
bool may_tell_of_an_event(std::string_view text) {
  return contains_any(text, {"NVRM", "SXid", ": Link ", "NIC Link", "_core ", "memory: Kill", "blocked for",
                             "nfs: ", "LustreError", "lockup", "Linux version", "audit("});
}

}  // namespace

std::vector<std::string_view> KernelLogReader::needles() {
  // ": Link up" is too short for the prefilter, so it is joined to the end of an interface's name: "ibp12s0", "ib1",
  // "ens1f0np0".
  std::vector<std::string_view> needles = {"s0: Link up", "s1: Link up", "p0: Link up", "p1: Link up", "f0: Link up",
                                           "f1: Link up", "b0: Link up", "b1: Link up", "h0: Link up", "h1: Link up"};
  for (const Message& message : messages()) {
    if (message.needle != link_up) {
      needles.push_back(message.needle);
    }
  }
  return needles;
}

bool KernelLogReader::read(std::string_view text, std::uint64_t number) {
  const bool may_open_kernel_log =
      number <= 2 && (text.starts_with("[ ") || contains_any(text, {" kernel: ", " kernel - "}));
  if (!may_open_kernel_log && !once_per_shape<may_tell_of_an_event>(text)) {
    return false;
  }
  const Frame frame = read_frame(text);
  const std::string_view body = text.substr(frame.length);
  if (frame.is_the_kernels) {
    table_.note_kernel_log(frame.host);
  }
  // An audit record has the time in UTC. That gives the boot time of a plain dmesg, or the time zone of a dated log.
  static const Regex audit(R"(\baudit\(([1-3]\d{9})\.\d+:)");
  if (const auto groups = frame.is_the_kernels ? audit.find(body) : std::nullopt) {
    const EpochTime time(std::chrono::seconds(parse_integer((*groups)[1]).value_or(0)));
    booted_ = frame.uptime ? std::optional(time - *frame.uptime) : booted_;
    if (frame.stamp) {
      const Duration lead = frame.stamp->time - LogTime::from_utc(time);
      zone_ = zone_in(lead);
    }
  }
  for (const Message& message : messages()) {
    if (const auto groups = contains(text, message.needle) ? message.shape.find(body) : std::nullopt) {
      KernelEvent event{
          .kind = message.kind, .zone = frame.stamp ? frame.stamp->zone : std::nullopt, .uptime = frame.uptime};
      if (message.fill != nullptr) {
        message.fill(*groups, event);
      }
      // Jobs print their kernel's version too.
      if (message.kind == Kind::boot && !frame.is_the_kernels) {
        return false;
      }
      table_.add(std::move(event),
                 {body, number, frame.stamp ? std::optional(frame.stamp->time) : std::nullopt, frame.host});
      return true;
    }
  }
  return false;
}

std::vector<HostFacts> KernelLogReader::finish() && {
  std::vector<HostFacts> hosts = std::move(table_).finish();
  if (hosts.size() != 1) {
    return hosts;
  }
  for (KernelEvent& event : hosts.front().events) {
    if (booted_ && !event.time && event.uptime) {
      event.time = LogTime::from_utc(*booted_ + *event.uptime);
      event.zone = Duration::zero();
    }
    event.zone = event.zone ? event.zone : zone_;
  }
  return hosts;
}

}  // namespace culprit
