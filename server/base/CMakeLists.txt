find_package(ICU REQUIRED COMPONENTS uc)
bellman_library(base absl::status absl::statusor absl::strings fmt::fmt TBB::tbb)
target_link_libraries(bellman_base PRIVATE ICU::uc)
