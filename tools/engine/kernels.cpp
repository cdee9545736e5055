// Two of llama.cpp's functions, which multiply q4_0 weights by q8_0 inputs, written anew for x86.
// Its own shuffle the weights for every four rows, so checking three guesses costs almost a second
// step. Here the weights are used as they lie, and the inputs are broadcast to meet them.
#ifdef __AVX2__
#include <immintrin.h>

#include <cstdint>
#include <cstring>
#include <vector>

namespace {

// llama.cpp's layouts: a block of 32 values for each of 8 columns, or for each of ROWS rows.
// Of a column's 8 bytes in a half, the low nibbles meet that part and the high ones a part two on.
struct Weights { uint16_t scales[8]; uint8_t halves[2][8][8]; };
template <int ROWS> struct Inputs { uint16_t scales[ROWS]; int8_t parts[4][ROWS][8]; };

#if defined(__AVX512VNNI__) && defined(__AVX512BW__)
constexpr int COLUMNS = 8;  // In one register, with two lanes each.
using Ints = __m512i;
using Floats = __m512;

Floats scales_of(const uint16_t *halves) {
    __m256i spread = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)halves));
    return _mm512_cvtph_ps(spread | _mm256_slli_epi32(spread, 16));
}

Floats dot(const Ints weights[4], const int64_t inputs[4], int start) {
    Ints sum = _mm512_set1_epi32(start);
    for (int k = 0; k < 4; k++) sum = _mm512_dpbusd_epi32(sum, weights[k], Ints{} + inputs[k]);
    return _mm512_cvtepi32_ps(sum);
}
#else
constexpr int COLUMNS = 4;
using Ints = __m256i;
using Floats = __m256;

Floats scales_of(const uint16_t *halves) {
    __m128i four = _mm_loadl_epi64((const __m128i *)halves);
    return _mm256_cvtph_ps(_mm_unpacklo_epi16(four, four));
}

Floats dot(const Ints weights[4], const int64_t inputs[4], int start) {
    Ints pairs = {};  // Eight products of 15 and 128 fit in 16 bits.
    for (int k = 0; k < 4; k++)
        pairs = _mm256_add_epi16(pairs, _mm256_maddubs_epi16(weights[k], Ints{} + inputs[k]));
    Ints sum = _mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    return _mm256_cvtepi32_ps(_mm256_add_epi32(sum, _mm256_set1_epi32(start)));
}
#endif

// The CPU multiplies unsigned bytes by signed ones, so each weight is taken as 8 more than it is.
// A column's two lanes each start at `excess`, which takes that back.
struct Correction { float scale; int excess; };

template <int ROWS> std::vector<Correction> corrections_of(const Inputs<ROWS> *inputs, size_t count) {
    std::vector<Correction> all(count);
    for (size_t at = 0; at < count; at++) {
        int sum = 0;
        for (auto &part : inputs[at / ROWS].parts)
            for (int value : part[at % ROWS]) sum += value;
        all[at] = {_cvtsh_ss(inputs[at / ROWS].scales[at % ROWS]), -4 * sum};
    }
    return all;
}

template <int ROWS>
void multiply(int depth, float *out, size_t stride, const Weights *weights,
              const Inputs<ROWS> *inputs, int rows, int columns) {
    constexpr int64_t NIBBLES = 0x0f0f0f0f0f0f0f0f, SIGNS = 0x0808080808080808;
    const size_t blocks = depth / 32;
    const auto corrections = corrections_of(inputs, rows * blocks);
    for (int column = 0; column < columns; column += COLUMNS)
        for (int row = 0; row < rows; row += ROWS) {
            const Weights *weight = weights + column / 8 * blocks;
            const Inputs<ROWS> *input = inputs + row / ROWS * blocks;
            const Correction *correction = &corrections[row * blocks];
            Floats sums[ROWS] = {};
            for (size_t block = 0; block < blocks; block++, weight++, input++) {
                for (int ahead : {2048, 2112, 2176}) __builtin_prefetch((const char *)weight + ahead);
                Ints parts[4], bytes;
                for (int k = 0; k < 2; k++) {
                    memcpy(&bytes, &weight->halves[k][column % 8], sizeof bytes);
                    parts[k] = (bytes & NIBBLES) ^ SIGNS;
                    parts[k + 2] = (bytes >> 4 & NIBBLES) ^ SIGNS;
                }
                const Floats scales = scales_of(&weight->scales[column % 8]);
                for (int r = 0; r < ROWS; r++, correction++) {
                    int64_t values[4];
                    for (int k = 0; k < 4; k++) memcpy(&values[k], input->parts[k][r], 8);
                    sums[r] += dot(parts, values, correction->excess) * (scales * correction->scale);
                }
            }
            for (int r = 0; r < ROWS; r++)
                for (int c = 0; c < COLUMNS; c++)
                    out[(row + r) * stride + column + c] = sums[r][2 * c] + sums[r][2 * c + 1];
        }
}

}  // namespace

extern "C" void ggml_gemv_q4_0_8x8_q8_0(int depth, float *out, size_t stride, const void *weights,
                                        const void *inputs, int rows, int columns) {
    multiply(depth, out, stride, (const Weights *)weights, (const Inputs<1> *)inputs, rows, columns);
}

extern "C" void ggml_gemm_q4_0_8x8_q8_0(int depth, float *out, size_t stride, const void *weights,
                                        const void *inputs, int rows, int columns) {
    multiply(depth, out, stride, (const Weights *)weights, (const Inputs<4> *)inputs, rows, columns);
}
#endif
