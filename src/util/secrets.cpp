#include "util/secrets.hpp"

#include <re2/re2.h>

#include <array>
#include <memory>
#include <vector>

#include "util/format.hpp"

namespace culprit {
namespace {

// In each pattern, the first group is kept and the rest of the match is masked. The minimum lengths are short, since a
// line may have been cut inside a secret.
std::array<std::string, 9> secret_patterns() {
  constexpr std::string_view assigned = R"(\\?['"]?\]? ?(?:=|:|=>) ?)";
  constexpr std::string_view quoted = R"(\\?'[^']+|\\?"[^"]+)";
  constexpr std::string_view bare = R"([^\s'",;&)}\]]+)";
  constexpr std::string_view sure_name =
      R"(\w*(?:_TOKEN|_KEY|_SECRET|_CREDENTIALS?|_PASS|_PWD)|\b(?:TOKEN|SECRET)|(?i:\w*(?:password|passwd|passphrase|)"
      R"(secret|(?:api|access|secret|private|account)[_-]?key(?:_id)?|(?:auth|access|api|hf|hub|session|refresh)[_-]?token)))";
  return {
      R"((-----BEGIN [A-Z ]*PRIVATE KEY-----).+)",
      R"((^)[A-Za-z0-9+/]{64}$)",  // A line of such a key.
      R"(((?i:authorization|x-api-key|cookie)\\?['"]?: ?\\?['"]?(?i:(?:bearer|basic|token|apikey) )?)[^\s'"]+)",
      R"((\bBearer )[\w.~+/=-]{12,})",
      R"((://[^\s/:@]*:)[^\s/]+?(@|\.\.\.$))",
      R"((\b)(?:hf_[A-Za-z0-9]{16,}|hf_[A-Za-z0-9]+\.\.\.|gh[pousr]_\w{12,}|github_pat_\w{8,}|glpat-[\w-]{8,}|)"
      R"(sk-[\w-]{20,}|xox[abprs]-[\w-]{8,}|A[KS]IA[A-Z0-9]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{12,}|nvapi-[\w-]{12,}|)"
      R"(wandb_v1_\w{8,}|dapi[a-f0-9]{24,}|eyJ[\w-]{10,}\.[\w.-]{8,}))",
      fmt::format("((?:{}){}|--(?i:[\\w-]*(?:password|secret|api[_-]key|(?:hf|hub|auth|access)[_-]token)) )(?:({})|{})",
                  sure_name, assigned, quoted, bare),
      // Tokenizers and dictionaries have tokens and keys too, so under these names a value must look random.
      fmt::format(R"(((?i:(?:\b|_)(?:token|key))(?:{}| )\\?['"]?)(?:[A-Za-z0-9]{{20,}}|[\w+=-]{{32,}}))", assigned),
      R"(([?&](?i:token|sig|signature|key|x-amz-[\w-]*(?:signature|credential|token)|x-goog-signature)=)[^\s&'"]+)",
  };
}

struct SecretFinder {
  SecretFinder() {
    RE2::Options options;
    options.set_encoding(RE2::Options::EncodingLatin1);
    std::string all;
    for (const std::string& pattern : secret_patterns()) {
      each.push_back(std::make_unique<RE2>(pattern, options));
      all += (all.empty() ? "" : "|") + pattern;
    }
    any = std::make_unique<RE2>(all, options);
  }

  std::vector<std::unique_ptr<RE2>> each;
  std::unique_ptr<RE2> any;
};

/// `edge` is text to keep beside the mask: the "@" of a URL after it, or a value's opening quote before it.
std::string masked(std::string_view kept, std::string_view edge) {
  if (edge.starts_with('@') || edge.starts_with('.')) {
    return fmt::format("{}***{}", kept, edge);
  }
  return fmt::format("{}{}***", kept, edge.substr(0, edge.find_first_of("'\"") + 1));
}

std::string mask_matches(const RE2& pattern, const std::string& text) {
  std::string result;
  std::size_t done = 0;
  std::array<re2::StringPiece, 3> groups;
  const auto view = [&](std::size_t group) { return std::string_view(groups[group].data(), groups[group].size()); };
  while (done < text.size() &&
         pattern.Match(text, done, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()))) {
    const auto start = static_cast<std::size_t>(groups[0].data() - text.data());
    result += text.substr(done, start - done) + masked(view(1), view(2));
    done = start + groups[0].size();
  }
  return result + text.substr(done);
}

}  // namespace

std::string mask_secrets(std::string_view text) {
  static const SecretFinder finder;
  std::string result(text);
  if (RE2::PartialMatch(result, *finder.any)) {
    for (const std::unique_ptr<RE2>& pattern : finder.each) {
      result = mask_matches(*pattern, result);
    }
  }
  return result;
}

}  // namespace culprit
