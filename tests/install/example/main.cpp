#include <culprit/analyze.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const culprit::Diagnosis diagnosis = culprit::analyze({argv + 1, argv + argc});
  std::cout << diagnosis.summary << '\n';
  for (const culprit::HostOrder& order : diagnosis.plan.drain) {
    std::cout << "drain " << order.node << '\n';
  }
}
