cmake_minimum_required(VERSION 3.21)
project(scale_example C)
enable_testing()

find_package(hlocc 0.1 REQUIRED)
hlocc_add_library(scale MODEL scale.hlo TEST BENCHMARK)

add_executable(main main.c)
target_link_libraries(main PRIVATE scale)
