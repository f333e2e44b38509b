// Settings for jemalloc, which both programs link.
//
// Touching new memory costs as much as several passes over it. Huge pages cut that cost, and
// keeping large freed buffers for a moment lets the next phase of a solve reuse them.

#include <jemalloc/jemalloc.h>

const char* malloc_conf =
    "thp:always,oversize_threshold:0,narenas:1,dirty_decay_ms:2000,background_thread:true,"
    "max_background_threads:1";
