# Compiles the sources of each folder, with its subfolders, as one file. Most of a small file's time goes into the
# standard library's headers and templates, which a folder then pays for once. In return, two files of a folder cannot
# define the same name. No header is precompiled: GCC would then optimise every file as it did that header.
#
#   APART  sources that have flags of their own, and so stay alone
#   HOT    folders whose many small functions run for every line; GCC may inline more there than it would
#   WARM   folders in which a run spends little time; a release build optimises them less, and compiles sooner
#   COLD   folders in which it spends almost none
function(join_sources_by_folder target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "APART;HOT;WARM;COLD")
  if(NOT CULPRIT_UNITY)
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  set(units "")
  set(folders "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE name)
    if(name IN_LIST arg_APART)
      list(APPEND units ${source})
      continue()
    endif()
    cmake_path(GET name PARENT_PATH folder)
    string(REGEX REPLACE "/.*" "" folder "${folder}")
    list(APPEND folders ./${folder})
    # A relative path, so that ccache finds the same text in another checkout.
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/joined OUTPUT_VARIABLE path)
    string(APPEND text_of_./${folder} "#include \"${path}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    string(MAKE_C_IDENTIFIER ${target}/${folder} unit)
    string(REGEX REPLACE "_+" _ unit ${unit})
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/joined/${unit}.cpp)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text_of_${folder}}" @ONLY)
    string(REGEX MATCH "^\\./([^/]*)" top ${folder})
    if(CMAKE_MATCH_1 IN_LIST arg_WARM)
      set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
      list(APPEND warm_units ${unit})
    elseif(CMAKE_MATCH_1 IN_LIST arg_COLD)
      set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
      list(APPEND cold_units ${unit})
    else()
      if(CMAKE_MATCH_1 IN_LIST arg_HOT AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS --param=inline-unit-growth=300)
      endif()
      list(APPEND units ${unit})
    endif()
  endforeach()
  # The linker keeps the first copy of each inline function, so the best optimised come first.
  list(APPEND units ${warm_units} ${cold_units})
  set_target_properties(${target} PROPERTIES SOURCES "${units}")
endfunction()
