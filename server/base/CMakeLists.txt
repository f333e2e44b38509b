bellman_library(base absl::status absl::statusor absl::strings fmt::fmt TBB::tbb)
