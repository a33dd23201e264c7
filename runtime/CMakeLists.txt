nnemu_add_library(runtime)
target_link_libraries(nnemu_runtime PUBLIC fmt::fmt Threads::Threads PRIVATE OpenSSL::Crypto)
