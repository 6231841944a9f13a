// A block for each host and a cell for each rank. Fates differ in pattern as well as colour, and a culprit is ringed.

#include <algorithm>
#include <array>
#include <map>

#include "report/escape.hpp"
#include "report/html/figures.hpp"
#include "util/format.hpp"
#include "util/ranges.hpp"
#include "util/text.hpp"

namespace culprit {
namespace {

enum class Look : std::uint8_t { culprit, suspect, waiting, idle, ended, unknown };

struct Paint {
  std::string_view name;
  std::string_view colour;
  std::string_view strokes;  ///< On a tile of 6 by 6.
};

constexpr std::array<Paint, 6> paints = {{
    {"culprit", "#b00020", ""},
    {"suspect", "#f2b84b", "M0 0L6 6M6 0L0 6"},
    {"waiting", "#c5dcf2", ""},
    {"not waiting", "#bfe3c4", "M0 3H6"},
    {"ended", "#d9d9d9", "M0 6L6 0"},
    {"nothing known", "#fff", "M2.5 3H3.5"},
}};

Look look_of(Fate fate) {
  switch (fate) {
    case Fate::waiting:
      return Look::waiting;
    case Fate::left:
    case Fate::failed:
    case Fate::stopped:
      return Look::ended;
    case Fate::unknown:
      return Look::unknown;
    default:
      return Look::idle;
  }
}

struct Block {
  std::string host;
  std::vector<int> ranks;
  bool is_blamed = false;
};

std::vector<Block> find_blocks(const Diagnosis& diagnosis) {
  constexpr std::size_t largest = 16;
  constexpr std::size_t usual = 8;
  std::vector<Block> blocks;
  std::map<std::string, std::size_t> open;
  for (int index = 0; index < std::ssize(diagnosis.ranks); ++index) {
    const std::string host = diagnosis.ranks[index].host.value_or("");
    const auto known = open.find(host);
    if (known == open.end() || blocks[known->second].ranks.size() == (host.empty() ? usual : largest)) {
      open[host] = blocks.size();
      blocks.push_back({host});
    }
    blocks[open[host]].ranks.push_back(index);
  }
  for (const Party& culprit : diagnosis.culprits) {
    if (const auto block = culprit.rank ? open.end() : open.find(culprit.host.value_or("\n")); block != open.end()) {
      blocks[block->second].is_blamed = true;
    }
  }
  return blocks;
}

class MapDrawer {
 public:
  explicit MapDrawer(const Diagnosis& diagnosis) : diagnosis_(diagnosis), blocks_(find_blocks(diagnosis)) {
    for (const RankStatus& status : diagnosis.ranks) {
      looks_.push_back(look_of(status.fate));
    }
    for (const auto& [parties, look] :
         {std::pair(&diagnosis.suspects, Look::suspect), std::pair(&diagnosis.culprits, Look::culprit)}) {
      for (const Party& party : *parties) {
        if (party.rank && *party.rank >= 0 && *party.rank < std::ssize(looks_)) {
          looks_[*party.rank] = look;
        }
      }
    }
    is_labelled_ = looks_.size() <= 256 && blocks_.size() <= 48;
    const int small_cell = looks_.size() <= 4096 ? 10 : 6;
    cell_ = is_labelled_ ? 36 : small_cell;
    const auto widest = std::ranges::max_element(blocks_, {}, [](const Block& block) { return block.ranks.size(); });
    block_width_ = std::max(static_cast<int>(widest->ranks.size()) * cell_, is_labelled_ ? 4 * cell_ : 0) + (cell_ / 2);
    block_height_ = is_labelled_ ? cell_ + 32 : cell_ + 2;
    columns_ = std::max(1, (figure_width - (2 * margin)) / block_width_);
  }

  std::string draw() {
    const int count = static_cast<int>(blocks_.size());
    for (int index = 0; index < count; ++index) {
      draw_block(blocks_[index], margin + (index % columns_ * block_width_),
                 margin + (index / columns_ * block_height_) + (is_labelled_ ? 4 : 0));
    }
    const int height = margin + ((count + columns_ - 1) / columns_ * block_height_) + (is_labelled_ ? -margin : margin);
    return wrap_svg(height, "The ranks by host", define_paints() + cells_ + marks_) + draw_legend();
  }

 private:
  static constexpr int margin = 20;

  static std::string define_paints() {
    std::string text = "<defs>";
    for (std::size_t index = 0; index < paints.size(); ++index) {
      text += fmt::format(
          R"(<pattern id="p{}" width="6" height="6" patternUnits="userSpaceOnUse">)"
          R"(<rect width="6" height="6" fill="{}"/><path d="{}" stroke="#777" stroke-width=".7"/></pattern>)",
          index, paints.at(index).colour, paints.at(index).strokes);
    }
    return text + "</defs>";
  }

  std::string draw_legend() const {
    std::string text = R"(<ul class="legend">)";
    for (std::size_t index = 0; index < paints.size(); ++index) {
      if (const auto count = std::ranges::count(looks_, static_cast<Look>(index)); count > 0) {
        text +=
            fmt::format(R"svg(<li><svg width="16" height="16" aria-hidden="true"><rect x=".5" y=".5" width="15" )svg"
                        R"svg(height="15" fill="url(#p{})" stroke="#555"/></svg> {} ({})</li>)svg",
                        index, paints.at(index).name, counted(count, "rank"));
      }
    }
    return text + (is_labelled_ ? "</ul>" : "<li>Each bar is one host.</li></ul>");
  }

  void draw_block(const Block& block, int left, int top) {
    const std::string host = escape_markup(clip(block.host.empty() ? "host not known" : block.host, 63));
    cells_ += fmt::format("<g><title>{}: {}</title>", host, name_ranks(block.ranks));
    if (is_labelled_) {
      cells_ += fmt::format(R"(<text x="{}" y="{}">{}</text>)", left, top - 8,
                            block.host.empty() ? host : escape_markup(clip(block.host, block_width_ / 8)));
    }
    // Small cells that look alike are drawn as one, which keeps the page of a large job small.
    for (std::size_t first = 0, end = 0; first < block.ranks.size(); first = end) {
      const Look look = looks_[block.ranks[first]];
      for (++end; !is_labelled_ && end < block.ranks.size() && looks_[block.ranks[end]] == look;) {
        ++end;
      }
      draw_cells(block.ranks[first], static_cast<int>(end - first), left + (static_cast<int>(first) * cell_), top);
    }
    cells_ += "</g>";
    const auto culprit = std::ranges::find(block.ranks, Look::culprit, [&](int rank) { return looks_[rank]; });
    if (block.is_blamed) {
      mark(left, top, static_cast<int>(block.ranks.size()), host);
    } else if (culprit != block.ranks.end() && !is_labelled_) {
      mark(left + (static_cast<int>(culprit - block.ranks.begin()) * cell_), top, 1,
           fmt::format("rank {}{}", diagnosis_.ranks[*culprit].rank, block.host.empty() ? "" : " on " + host));
    }
  }

  void draw_cells(int index, int count, int left, int top) {
    const Look look = looks_[index];
    cells_ += fmt::format(R"svg(<rect x="{}" y="{}" width="{}" height="{}" fill="url(#p{})"{}/>)svg", left, top,
                          (count * cell_) - (is_labelled_ ? 3 : 0), cell_, static_cast<int>(look),
                          is_labelled_ ? R"( stroke="#555")" : "");
    if (is_labelled_) {
      cells_ +=
          fmt::format(R"(<text x="{}" y="{}" class="cell{}">{}</text>)", left + ((cell_ - 3) / 2),
                      top + (cell_ / 2) + 5, look == Look::culprit ? " culprit" : "", diagnosis_.ranks[index].rank);
    }
  }

  void mark(int left, int top, int cells, std::string_view label) {
    constexpr int most_rings = 64;
    constexpr int most_labels = 3;
    const int gap = is_labelled_ ? 4 : 12;
    if (++marked_ > most_rings) {
      return;
    }
    marks_ += fmt::format(R"(<rect class="ring" x="{}" y="{}" width="{}" height="{}" rx="{}"/>)", left - gap, top - gap,
                          (cells * cell_) + (2 * gap), cell_ + (2 * gap), gap);
    if (!is_labelled_ && marked_ <= most_labels) {
      const bool is_left = left < figure_width / 2;
      marks_ += fmt::format(R"(<text class="callout" x="{}" y="{}" text-anchor="{}">{}</text>)",
                            is_left ? left + (cells * cell_) + gap + 8 : left - gap - 8, top + 9,
                            is_left ? "start" : "end", label);
    }
  }

  const Diagnosis& diagnosis_;
  std::vector<Block> blocks_;
  std::vector<Look> looks_;
  bool is_labelled_ = false;
  int cell_ = 0;
  int block_width_ = 0;
  int block_height_ = 0;
  int columns_ = 1;
  int marked_ = 0;
  std::string cells_;
  std::string marks_;
};

}  // namespace

std::string draw_rank_map(const Diagnosis& diagnosis) {
  return diagnosis.ranks.empty() ? "" : MapDrawer(diagnosis).draw();
}

}  // namespace culprit
