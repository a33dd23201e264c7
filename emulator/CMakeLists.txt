# Each folder is one static library. A folder may use only those listed before it, which `tools/dev lint` checks.
set(NNEMU_EMULATOR_PARTS base models scenario frameworks simulation report host analysis)

# This target stands for all the parts together.
add_library(nnemu_emulator INTERFACE)
add_library(nnemu::emulator ALIAS nnemu_emulator)
set_target_properties(nnemu_emulator PROPERTIES EXPORT_NAME emulator)

foreach(part IN LISTS NNEMU_EMULATOR_PARTS)
  add_subdirectory(${part})
  target_link_libraries(nnemu_emulator INTERFACE nnemu::${part})
endforeach()
set(NNEMU_EMULATOR_PARTS ${NNEMU_EMULATOR_PARTS} PARENT_SCOPE)
