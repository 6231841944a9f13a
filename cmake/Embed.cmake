function(write_if_changed output content)
  file(WRITE ${output}.new "${content}")
  file(COPY_FILE ${output}.new ${output} ONLY_IF_DIFFERENT)
endfunction()

# Writes signatures.inc, the table of known errors, as one string.
function(embed_signatures output)
  set(table ${PROJECT_SOURCE_DIR}/src/signatures/signatures.json)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(READ ${table} text)
  write_if_changed(${output} "R\"table(${text})table\"\n")
endfunction()

# Writes manual.inc, the pages that `culprit explain` prints, as {"name", "text"} pairs.
function(embed_manual output)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/rules/*.md)
  list(APPEND pages ${PROJECT_SOURCE_DIR}/docs/failures.md ${PROJECT_SOURCE_DIR}/docs/causes.md
    ${PROJECT_SOURCE_DIR}/docs/words.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
  set(content "")
  foreach(page IN LISTS pages)
    cmake_path(GET page STEM name)
    file(READ ${page} text)
    string(APPEND content "{\"${name}\", R\"page(${text})page\"},\n")
  endforeach()
  write_if_changed(${output} "${content}")
endfunction()

# Writes node_scripts.inc, culprit-node and the file that it sources, as {"name", "text"} pairs for `culprit run`.
function(embed_node_scripts output)
  set(content "")
  foreach(name culprit-node culprit-common.sh)
    set(script ${PROJECT_SOURCE_DIR}/tools/slurm/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    file(READ ${script} text)
    string(APPEND content "{\"${name}\", R\"script(${text})script\"},\n")
  endforeach()
  write_if_changed(${output} "${content}")
endfunction()
