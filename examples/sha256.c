// SHA-256 of many messages of one length, a message for each invocation.
#include <spirula.h>
#include <stdint.h>
#include <string.h>

// The first 32 bits of the fractions of the square roots, and of the cube roots, of the first primes.
static const uint32_t START[8] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};
static const uint32_t ROUNDS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

typedef union {
    uint8_t bytes[64];
    uint32_t words[16];
    uint64_t longs[8];
} Block;

static uint32_t rotate(uint32_t x, int by) { return x >> by | x << (32 - by); }

static void compress(uint32_t state[8], const Block *block) {
    uint32_t w[64], v[8];
    for (int i = 0; i < 16; i++)
        w[i] = __builtin_bswap32(block->words[i]);
    for (uint32_t *next = w + 16; next < w + 64; next++) {
        uint32_t far = next[-15], near = next[-2];
        *next = next[-16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + next[-7] +
                (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    memcpy(v, state, sizeof v);
    for (int i = 0; i < 64; i++) {
        uint32_t a = v[0], e = v[4];
        uint32_t first = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & v[5]) ^ (~e & v[6])) +
                         ROUNDS[i] + w[i];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & v[1]) | (v[2] & (a | v[1])));
        memmove(v + 1, v, 7 * sizeof *v);
        v[4] += first;
        v[0] = first + second;
    }
    for (int i = 0; i < 8; i++)
        state[i] += v[i];
}

void sha256(const uint8_t *messages, uint32_t length, uint32_t (*digests)[8]) {
    size_t id = get_global_id(0);
    const uint8_t *message = messages + id * length;
    uint32_t state[8];
    memcpy(state, START, sizeof state);
    // The message is followed by one set bit, zeros, and its length in bits.
    for (uint32_t done = 0; done < length + 9; done += 64) {
        Block block = {0};
        if (done <= length) {
            uint32_t left = length - done;
            memcpy(block.bytes, message + done, left < 64 ? left : 64);
            if (left < 64)
                block.bytes[left] = 0x80;
        }
        if (done + 64 >= length + 9)
            block.longs[7] = __builtin_bswap64((uint64_t)length * 8);
        compress(state, &block);
    }
    for (int i = 0; i < 8; i++)
        digests[id][i] = __builtin_bswap32(state[i]);
}
