#include "version.inc"

#include "culprit/analyze.hpp"
#include "dumps/decoders.hpp"

namespace culprit {

std::string_view version() { return CULPRIT_VERSION; }

std::vector<std::string> pickle_decoders() {
  std::vector<std::string> decoders = {"native"};
  if (const std::optional<std::string> python = embedded_python_version()) {
    decoders.push_back("python " + *python);
  }
  return decoders;
}

}  // namespace culprit
