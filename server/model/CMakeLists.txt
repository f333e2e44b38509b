bellman_library(model bellman_base absl::flat_hash_map absl::flat_hash_set absl::node_hash_map
                absl::hash absl::inlined_vector)
bellman_optimize(model)
