cmake_minimum_required(VERSION 3.24)
project(edgefq LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

file(GLOB kernel_sources CONFIGURE_DEPENDS csrc/*.cpp)
file(GLOB binding_sources CONFIGURE_DEPENDS csrc/bindings/*.cpp)

add_library(kernels STATIC ${kernel_sources})
# The two maths flags let loops with square roots, divisions and selects vectorise.
target_compile_options(kernels PRIVATE -O3 -fno-math-errno -fno-trapping-math -Wall -Wextra)

find_package(Threads REQUIRED)
target_link_libraries(kernels PUBLIC Threads::Threads)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
pybind11_add_module(_kernels NO_EXTRAS ${binding_sources})
target_link_libraries(_kernels PRIVATE kernels)
