// Hydra, which prints an uncaught error itself, with the outer frames cut off.
#include "logs/pattern.hpp"

namespace culprit {

std::vector<Pattern> hydra_patterns() {
  return {
      {.id = "hydra-failed",
       .needle = "Error executing job with overrides",
       .heralds = Heralds::fatal_error,
       .samples = {"Error executing job with overrides: ['model=7b']"}},
  };
}

}  // namespace culprit
