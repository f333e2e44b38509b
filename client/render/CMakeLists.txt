find_package(PNG REQUIRED)
bellman_library(render absl::strings fmt::fmt PNG::PNG)
