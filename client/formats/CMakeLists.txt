find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(simdjson REQUIRED)
find_library(LIBDEFLATE libdeflate.a REQUIRED)

bellman_library(formats bellman_base bellman_messages absl::flat_hash_map absl::statusor
                absl::inlined_vector absl::strings fmt::fmt)
target_link_libraries(bellman_formats PRIVATE LibArchive::LibArchive FastFloat::fast_float
                      nlohmann_json::nlohmann_json simdjson::simdjson ZLIB::ZLIB ${LIBDEFLATE})
