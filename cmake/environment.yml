# All that the build and the tests need, without root. docs/install.md says how to use it.
name: culprit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - cli11
  - fmt
  - isa-l
  - libarchive
  - libutf8proc
  - mimalloc
  - nlohmann_json
  - pybind11
  - re2
  - zstd
  # Unbounded, the solver takes an old one, which carries a fmt of its own.
  - spdlog >=1.15
  # libpython is a package apart, and the solver does not hold the two to one version.
  - python 3.14.*
  - libpython 3.14.*
  - gmock
  - jq
  - jsonschema
