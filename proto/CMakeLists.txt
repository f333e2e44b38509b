# bellman_messages holds the messages alone, for code that has no need of gRPC's headers.
find_program(GRPC_CPP_PLUGIN grpc_cpp_plugin REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/bellman/v1)
set(protos bellman/v1/model.proto bellman/v1/results.proto bellman/v1/service.proto)
set(messages ${generated}/model.pb.cc ${generated}/results.pb.cc ${generated}/service.pb.cc)
set(stubs ${generated}/service.grpc.pb.cc)

add_custom_command(
  OUTPUT ${messages} ${stubs}
  BYPRODUCTS ${generated}/model.pb.h ${generated}/results.pb.h ${generated}/service.pb.h
             ${generated}/service.grpc.pb.h
  COMMAND protobuf::protoc -I . --cpp_out=${CMAKE_CURRENT_BINARY_DIR} ${protos}
  COMMAND protobuf::protoc -I . --grpc_out=${CMAKE_CURRENT_BINARY_DIR}
          --plugin=protoc-gen-grpc=${GRPC_CPP_PLUGIN} bellman/v1/service.proto
  DEPENDS ${protos}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_library(bellman_messages STATIC ${messages})
target_include_directories(bellman_messages SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bellman_messages PUBLIC protobuf::libprotobuf)

add_library(bellman_stubs STATIC ${stubs})
target_link_libraries(bellman_stubs PUBLIC bellman_messages PkgConfig::GRPC)
