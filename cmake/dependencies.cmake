# Libraries that several folders use. A folder finds for itself what only it needs.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Protobuf REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(GRPC REQUIRED IMPORTED_TARGET grpc++)
