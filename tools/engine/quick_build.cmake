# Most of the usual build's time goes on a library that is not used, and on optimising code that
# is not hot. The CPU's kernels get ARCH_FLAGS last, so they keep their speed.
set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)
set(CMAKE_CXX_FLAGS_RELEASE "-Og -DNDEBUG")
set(ARCH_FLAGS -O3)
# Some forty sources would each read these headers again.
cmake_language(DEFER CALL target_precompile_headers llama PRIVATE
    src/llama-model.h src/llama-impl.h <algorithm> <cmath> <sstream>)
