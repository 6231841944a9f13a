#include "logs/message_reader.hpp"

#include "signatures/roles.hpp"

namespace culprit {
namespace {

/// A line of a saved web page, as the browser showed it.
std::string without_markup(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> spellings = {
      {{"&#34;", "\""}, {"&quot;", "\""}, {"&lt;", "<"}, {"&gt;", ">"}, {"<pre>", ""}, {"</pre>", ""}}};
  std::string plain(text);
  for (const auto& [markup, shown] : spellings) {
    for (std::size_t at = plain.find(markup); at != std::string::npos; at = plain.find(markup, at)) {
      plain.replace(at, markup.size(), shown);
    }
  }
  return plain;
}

}  // namespace

void MessageReader::read(const Line& line, std::uint64_t number) {
  // The closing line may be missing, or lie outside the windows.
  constexpr std::uint64_t longest_quotation = 5000;
  std::optional<Message> message = catalog_.match(line);
  if (message && message->pattern->heralds == Heralds::quoted_rank) {
    quoted_rank_ = message->quoted_rank;
    quotation_ends_ = number + longest_quotation;
  }
  if (!quoted_rank_ || line.origin.rank || number > quotation_ends_) {
    read_attributed(line, std::move(message), number);
    return;
  }
  const std::string plain = without_markup(line.body);
  Line quoted = line;
  quoted.origin.rank = quoted_rank_;
  quoted.body = plain;
  read_attributed(quoted, std::move(message), number);
}

void MessageReader::read_as_last(const Line& line, std::uint64_t number) {
  if (std::optional<TracebackReader::Result> cut = records_of(line).traceback.cut_short()) {
    add_traceback(std::move(*cut), line, number);
  } else if (std::optional<Raised> raised = read_bare_exception(line.body, catalog_)) {
    builder_.add(std::move(*raised), line, number);
  }
}

MessageReader::Records& MessageReader::records_of(const Line& line) {
  const Origin& origin = line.origin;
  const auto writer = std::tie(origin.rank, origin.local, origin.task, origin.pid, origin.stream);
  const auto known = records_.find(writer);
  return known != records_.end() ? known->second : records_[writer];
}

void MessageReader::read_attributed(const Line& line, std::optional<Message> message, std::uint64_t number) {
  const bool is_known = message.has_value();
  bool has_error = message && is_any<Raised, LauncherError>(message->event);
  // Text in front of another message is its prefix, or a progress bar, and not part of a record.
  const bool may_be_of_record =
      line.frame == Frame::torch_python ||
      (line.frame == Frame::none && (line.rest.empty() || cached_contains<"Error">(line.body)));
  Records* const records = may_be_of_record ? &records_of(line) : nullptr;
  if (records != nullptr && std::exchange(records->true_error_follows, false)) {
    has_error = has_error || read_true_error(line, number);
  }
  if (message) {
    add_message(std::move(*message), line, number);
  }
  if (records == nullptr || !read_records(*records, line, number)) {
    read_signatures(line, number, has_error);
  }
  if (!is_known && !builder_.has_event_on(number) && (records == nullptr || !records->follower)) {
    read_words(line, number);
  }
  builder_.note_writer(line, number);
}

void MessageReader::add_message(Message message, const Line& line, std::uint64_t number) {
  const Pattern& pattern = *message.pattern;
  if (pattern.frequency < Frequency::step) {
    builder_.note_program(pattern.program);
  }
  if (pattern.heralds == Heralds::fatal_error) {
    records_of(line).traceback.expect_fatal_error();
  } else if (pattern.heralds == Heralds::true_error) {
    records_of(line).true_error_follows = true;
  }
  if (pattern.follow != nullptr) {
    Records& records = records_of(line);
    if (!records.follower || records.opened_by != pattern.follow) {
      records.follower = pattern.follow();
      records.opened_by = pattern.follow;
    }
  }
  if (is_any<Seen>(message.event)) {
    return;
  }
  // Most lines here are steps, which need no copy.
  std::optional<Line> quoted;
  if (is_alarm(message.event) || is_any<WatchdogStuck>(message.event)) {
    last_alarm_ = number;
    if (line.frame == Frame::none && !line.origin.rank && is_alarm(message.event)) {
      quoted.emplace(line).origin.rank = records_of(line).summary.quoted_rank();
    }
    if (is_any<CommError>(message.event)) {
      constexpr std::size_t most_at_once = 16;
      library_errors_.push_front({(quoted ? *quoted : line).origin, number});
      library_errors_.resize(std::min(library_errors_.size(), most_at_once));
    }
  }
  builder_.add(std::move(message.event), quoted ? *quoted : line, number, pattern.frequency);
}

/// The library's error says only that a call failed, as a victim's does. If the line after it is a known error of the
/// process itself, that line replaces it.
bool MessageReader::read_true_error(const Line& line, std::uint64_t number) {
  // The lines of other ranks come between.
  constexpr std::uint64_t furthest = 60;
  const std::optional<SignatureMatch> match = find_signature(catalog_.known_errors(), line.body, true);
  if (!match || !match->signature->cause) {
    return false;
  }
  Line attributed = line;
  // Only the first line of a C++ message has PyTorch's label.
  const auto error = std::ranges::find_if(library_errors_, [&](const LibraryError& known) {
    return known.line + furthest >= number && known.origin.local == line.origin.local &&
           known.origin.task == line.origin.task && (!line.origin.rank || known.origin.rank == line.origin.rank);
  });
  if (error != library_errors_.end()) {
    builder_.withdraw_library_error(error->line);
    attributed.origin = error->origin;
    library_errors_.erase(error);
  }
  Raised raised = make_raised(line.body, *match->signature);
  raised.fatal = true;
  builder_.add(std::move(raised), attributed, number);
  return true;
}

/// Whether the line is the exception of a traceback.
bool MessageReader::read_records(Records& records, const Line& line, std::uint64_t number) {
  if (records.follower) {
    follow(records, line, number);
  }
  if (std::optional<TracebackReader::Result> result = records.traceback.read(line, catalog_)) {
    add_traceback(std::move(*result), line, number);
    return true;
  }
  if (std::optional<Event> exit = records.summary.read(line.body)) {
    builder_.add(std::move(*exit), line, number);
  } else if (std::optional<StackReader::Result> found = records.stack.read(line.body)) {
    Line attributed = line;
    attributed.origin.pid = found->pid ? found->pid : line.origin.pid;
    found->stack.pid = found->pid;
    add(std::move(found->stack), attributed, number, Frequency::repeated);
  }
  return false;
}

void MessageReader::follow(Records& records, const Line& line, std::uint64_t number) {
  builder_.note_known(number);
  const bool goes_on = records.follower->read(line.body, [&](Follower::Found found) {
    Line attributed = line;
    attributed.origin = found.rank ? Origin{.rank = found.rank} : line.origin;
    // Every rank may print the same list of all ranks.
    add(std::move(found.event), attributed, number, found.rank ? Frequency::repeated : Frequency::rare);
  });
  if (!goes_on) {
    records.follower.reset();
  }
}

void MessageReader::add(Event event, const Line& line, std::uint64_t number, Frequency frequency) {
  if (is_any<Stack>(event) && quoted_rank_) {
    event.edit<Stack>().periodic_at = periodic_at_;
  }
  builder_.add(std::move(event), line, number, frequency);
}

void MessageReader::add_traceback(TracebackReader::Result result, Line line, std::uint64_t number) {
  line.origin.claimed = result.claimed;
  line.origin.claim_in_prose = result.claim_in_prose;
  line.origin.rank = line.origin.rank ? line.origin.rank : result.rank;
  line.time = line.time ? line.time : result.time;
  if (result.replaces_previous) {
    builder_.withdraw_last_error(line.origin);
  }
  if (result.by_launcher) {
    builder_.add(LauncherError{std::move(result.raised)}, line, number);
  } else {
    builder_.add(std::move(result.raised), line, number);
  }
}

void MessageReader::read_signatures(const Line& line, std::uint64_t number, bool is_known_error) {
  const std::optional<SignatureMatch> site = find_signature(catalog_.site_patterns(), line.body, false);
  const std::optional<SignatureMatch> match = site || is_known_error ? site : catalog_.find_known_error(line.body);
  if (!match) {
    return;
  }
  Raised raised = site ? make_site_error(line.body, *site->signature)
                       : make_raised(line.body.substr(match->start), *match->signature);
  Line attributed = line;
  attributed.origin.rank = match->rank ? match->rank : line.origin.rank;
  builder_.add(std::move(raised), attributed, number);
}

void MessageReader::read_words(const Line& line, std::uint64_t number) {
  // Lines soon after a known alarm are the same library's further details on it.
  constexpr std::uint64_t aftermath = 2000;
  const Origin& origin = line.origin;
  const bool is_unlabelled =
      line.frame == Frame::none && !origin.rank && !origin.claimed && !line.body.starts_with("  ");
  if ((line.is_error || is_unlabelled) && (last_alarm_ == 0 || number > last_alarm_ + aftermath)) {
    if (const std::optional<UnknownAlarm> alarm = find_unknown_alarm(line.body, line.is_error)) {
      builder_.add(*alarm, line, number);
    }
  }
}

}  // namespace culprit
