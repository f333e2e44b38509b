bellman_library(model bellman_base absl::flat_hash_map absl::flat_hash_set)
