find_package(LibArchive REQUIRED)
bellman_test(formats bellman_formats bellman_test_support LibArchive::LibArchive)
# Options are given as designated initialisers, with the rest left at their defaults.
target_compile_options(formats_test PRIVATE -Wno-missing-field-initializers)
