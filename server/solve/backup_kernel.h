#pragma once

#include <cstdint>

#include "server/solve/backup.h"

namespace bellman {

// Backs up the states of one tile. `shared_products` has each shared row times `values`.
Change BackUpTile(const Problem& problem, const Backup::Tile& tile, const double* values,
                  const double* shared_products, double* backed, const BackupOptions& options);

}  // namespace bellman
