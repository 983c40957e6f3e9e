#include "vectorize/element/memory.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "vectorize/element/element.h"

static LLVMValueRef load_stored(Emitter *emitter, ElementType type, LLVMValueRef address,
                                int lanes) {
  LLVMValueRef load =
      LLVMBuildLoad2(emitter->builder, element_memory_type(emitter, type, lanes), address, "");
  LLVMSetAlignment(load, (unsigned)type_size(type));
  return load;
}

static void store_stored(Emitter *emitter, ElementType type, LLVMValueRef address,
                         LLVMValueRef stored) {
  LLVMSetAlignment(LLVMBuildStore(emitter->builder, stored, address), (unsigned)type_size(type));
}

LLVMValueRef memory_load(Emitter *emitter, ElementType type, LLVMValueRef address, int lanes) {
  return element_from_memory(emitter, type, load_stored(emitter, type, address, lanes));
}

void memory_store(Emitter *emitter, ElementType type, LLVMValueRef address, LLVMValueRef value) {
  store_stored(emitter, type, address, element_to_memory(emitter, type, value));
}

LLVMValueRef memory_load_bytes(Emitter *emitter, LLVMValueRef address, int bytes, int alignment) {
  LLVMTypeRef type = LLVMIntTypeInContext(emitter->llvm, 8 * (unsigned)bytes);
  LLVMValueRef load = LLVMBuildLoad2(emitter->builder, type, address, "");
  LLVMSetAlignment(load, (unsigned)alignment);
  return load;
}

LLVMValueRef memory_store_bytes(Emitter *emitter, LLVMValueRef address, LLVMValueRef value,
                                int alignment) {
  LLVMValueRef store = LLVMBuildStore(emitter->builder, value, address);
  LLVMSetAlignment(store, (unsigned)alignment);
  return store;
}

void memory_prefetch(Emitter *emitter, LLVMValueRef address, int cache_level) {
  enum { READ = 0, DATA = 1 };
  LLVMTypeRef integer = LLVMInt32TypeInContext(emitter->llvm);
  LLVMValueRef arguments[] = {address, LLVMConstInt(integer, READ, false),
                              LLVMConstInt(integer, 4 - (unsigned)cache_level, false),
                              LLVMConstInt(integer, DATA, false)};
  call_intrinsic(emitter, "llvm.prefetch", arguments, COUNT_OF(arguments));
}

void memory_copy(Emitter *emitter, LLVMValueRef to, LLVMValueRef from, int64_t bytes) {
  LLVMBuildMemCpy(emitter->builder, to, 1, from, 1, index_constant(emitter, bytes));
}

LLVMValueRef memory_address(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset) {
  return address_of(emitter, array, offset.scalar, type_size(type),
                    offset.constant * type_size(type));
}

static LLVMValueRef lane_address(Emitter *emitter, ElementType type, LLVMValueRef array,
                                 Offset offset, int lane) {
  offset.constant += lane * offset.lane_stride;
  LLVMValueRef address = memory_address(emitter, type, array, offset);
  if (!offset.vector) {
    return address;
  }
  LLVMValueRef index = LLVMBuildIntCast2(emitter->builder, value_lane(emitter, offset.vector, lane),
                                         index_type(emitter), true, "");
  return address_of(emitter, address, index, type_size(type), 0);
}

static LLVMValueRef gather(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset) {
  LLVMValueRef stored = LLVMGetPoison(element_memory_type(emitter, type, offset.lanes));
  for (int lane = 0; lane < offset.lanes; lane++) {
    LLVMValueRef address = lane_address(emitter, type, array, offset, lane);
    stored =
        LLVMBuildInsertElement(emitter->builder, stored, load_stored(emitter, type, address, 1),
                               index_constant(emitter, lane), "");
  }
  return stored;
}

// Loads whole vectors that cover the lanes, the last overlapping its neighbour so as to end on the
// last lane, and picks from each in turn. Those of narrow elements have more lanes than are wanted.
static LLVMValueRef load_strided(Emitter *emitter, ElementType type, LLVMValueRef array,
                                 Offset offset) {
  int stride = (int)offset.lane_stride;
  int span = (offset.lanes - 1) * stride + 1;
  int lanes = offset.lanes;
  while (2 * (int64_t)lanes <=
         minimum(span, emitter->settings->target->vector_bytes / 2 / type_size(type))) {
    lanes *= 2;
  }
  LLVMValueRef first = memory_address(emitter, type, array, offset);
  LLVMValueRef picked = LLVMGetPoison(element_memory_type(emitter, type, lanes));
  for (int covered = 0; covered < span; covered += lanes) {
    int start = (int)minimum(covered, span - lanes);
    int picks[MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
      int position = lane * stride - start;
      picks[lane] = position >= covered - start && position < lanes ? lanes + position : lane;
    }
    LLVMValueRef address = address_of(emitter, first, NULL, 0, (int64_t)start * type_size(type));
    picked =
        value_shuffle(emitter, picked, load_stored(emitter, type, address, lanes), picks, lanes);
  }
  return lanes > offset.lanes ? value_every(emitter, picked, 0, 1, offset.lanes) : picked;
}

enum { BLOCK_BYTES = 16 };

// x86 shuffles the bytes of each block of a register in one step, and widening a vector takes it
// more. Bytes that fill only a quarter of a register are about to be widened.
static bool picks_bytes_in_blocks(const Emitter *emitter, ElementType type, Offset offset) {
  const Target *target = emitter->settings->target;
  return target_is_x86(target) && type_size(type) == 1 &&
         4 * offset.lanes == target->vector_bytes &&
         (offset.lanes - 1) * offset.lane_stride >= BLOCK_BYTES - 1;
}

// A block for each four lanes from `lane`, none reaching past the last lane. Notes where each is.
static LLVMValueRef load_blocks(Emitter *emitter, ElementType type, LLVMValueRef first,
                                Offset offset, int lane, int lanes, int *places) {
  if (lanes > 4) {
    int half = lanes / 2;
    LLVMValueRef low = load_blocks(emitter, type, first, offset, lane, half, places);
    return value_join(emitter, low,
                      load_blocks(emitter, type, first, offset, lane + half, half, places));
  }
  int stride = (int)offset.lane_stride;
  int start = (int)minimum((int64_t)lane * stride, (offset.lanes - 1) * stride + 1 - BLOCK_BYTES);
  for (int i = lane; i < lane + lanes; i++) {
    places[i] = 4 * lane + i * stride - start;
  }
  return load_stored(emitter, type, address_of(emitter, first, NULL, 0, start), BLOCK_BYTES);
}

// Spreads the bytes to 32 bits as it picks them. LLVM cancels the truncation against the widening.
static LLVMValueRef load_strided_bytes(Emitter *emitter, ElementType type, LLVMValueRef array,
                                       Offset offset) {
  int places[MAX_LANES] = {0};
  LLVMValueRef blocks = load_blocks(emitter, type, memory_address(emitter, type, array, offset),
                                    offset, 0, offset.lanes, places);
  int bytes = value_lanes(blocks);
  int picks[MAX_LANES];
  for (int i = 0; i < bytes; i++) {
    picks[i] = i % 4 == 0 ? places[i / 4] : bytes + i;
  }
  LLVMValueRef spread =
      value_shuffle(emitter, blocks, LLVMConstNull(LLVMTypeOf(blocks)), picks, bytes);
  spread = LLVMBuildBitCast(emitter->builder, spread,
                            element_memory_type(emitter, TYPE_U32, offset.lanes), "");
  return LLVMBuildTrunc(emitter->builder, spread, element_memory_type(emitter, type, offset.lanes),
                        "");
}

LLVMValueRef memory_load_at(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset) {
  int lanes = offset.lanes;
  LLVMValueRef stored;
  if (offset.vector || offset.lane_stride < -1 || offset.lane_stride > MAX_SHUFFLED_STRIDE) {
    stored = gather(emitter, type, array, offset);
  } else if (offset.lane_stride > 1 && picks_bytes_in_blocks(emitter, type, offset)) {
    stored = load_strided_bytes(emitter, type, array, offset);
  } else if (offset.lane_stride > 1) {
    stored = load_strided(emitter, type, array, offset);
  } else if (offset.lane_stride == -1) {
    stored =
        load_stored(emitter, type, lane_address(emitter, type, array, offset, lanes - 1), lanes);
    stored = value_every(emitter, stored, lanes - 1, -1, lanes);
  } else {
    stored = load_stored(emitter, type, memory_address(emitter, type, array, offset),
                         offset.lane_stride ? lanes : 1);
  }
  return element_from_memory(emitter, type, stored);
}

void memory_store_at(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset,
                     LLVMValueRef value) {
  LLVMValueRef stored = value_splat(emitter, element_to_memory(emitter, type, value), offset.lanes);
  if (!offset.vector && offset.lane_stride == 1) {
    store_stored(emitter, type, memory_address(emitter, type, array, offset), stored);
    return;
  }
  for (int lane = 0; lane < offset.lanes; lane++) {
    store_stored(emitter, type, lane_address(emitter, type, array, offset, lane),
                 value_lane(emitter, stored, lane));
  }
}

// ---- Columns. A piece is a few elements of one lane's row. Vector r holds those of lanes r, r +
// the length of a piece, and so on, so that it is squares of that side that need transposing.

// Most targets insert and extract 16 bytes as they load and store.
static int piece_length(ElementType type, Offset offset, int count) {
  int length = 2;
  while (2 * (int64_t)length <=
         minimum(minimum(offset.lanes, count), maximum(16 / type_size(type), 2))) {
    length *= 2;
  }
  return length;
}

bool memory_has_columns(Offset offset, int count) {
  return count > 1 && count <= MAX_LANES && offset.lanes > 1 &&
         !(offset.lanes & (offset.lanes - 1));
}

static LLVMValueRef load_pieces(Emitter *emitter, ElementType type, LLVMValueRef array,
                                Offset offset, int lane, int length, int span) {
  if (span == length) {
    return load_stored(emitter, type, lane_address(emitter, type, array, offset, lane), length);
  }
  LLVMValueRef low = load_pieces(emitter, type, array, offset, lane, length, span / 2);
  return value_join(emitter, low,
                    load_pieces(emitter, type, array, offset, lane + span / 2, length, span / 2));
}

// The last piece overlaps the one before, if the count is not a multiple of their length.
void memory_load_columns(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset,
                         LLVMValueRef *vectors, int count) {
  int length = piece_length(type, offset, count);
  for (int done = 0; done < count; done += length) {
    int first = (int)minimum(done, count - length);
    Offset start = offset;
    start.constant += first;
    LLVMValueRef squares[MAX_LANES] = {0};
    for (int i = 0; i < length; i++) {
      squares[i] = load_pieces(emitter, type, array, start, i, length, offset.lanes);
    }
    value_transpose(emitter, squares, length);
    for (int i = done - first; i < length; i++) {
      vectors[first + i] = element_from_memory(emitter, type, squares[i]);
    }
  }
}

void memory_store_columns(Emitter *emitter, ElementType type, LLVMValueRef array, Offset offset,
                          const LLVMValueRef *vectors, int count) {
  int length = piece_length(type, offset, count);
  for (int done = 0; done < count; done += length) {
    int first = (int)minimum(done, count - length);
    Offset start = offset;
    start.constant += first;
    LLVMValueRef squares[MAX_LANES] = {0};
    for (int i = 0; i < length; i++) {
      squares[i] = element_to_memory(emitter, type, vectors[first + i]);
    }
    value_transpose(emitter, squares, length);
    for (int lane = 0; lane < offset.lanes; lane++) {
      LLVMValueRef piece =
          value_every(emitter, squares[lane % length], lane - lane % length, 1, length);
      store_stored(emitter, type, lane_address(emitter, type, array, start, lane), piece);
    }
  }
}

void memory_store_interleaved(Emitter *emitter, ElementType type, LLVMValueRef address,
                              const LLVMValueRef *vectors, int count) {
  int lanes = value_lanes(vectors[0]);
  for (int piece = 0; piece < count; piece++) {
    LLVMValueRef mixed = LLVMGetPoison(element_memory_type(emitter, type, lanes));
    for (int i = 0; i < count; i++) {
      int picks[MAX_LANES];
      for (int lane = 0; lane < lanes; lane++) {
        int position = piece * lanes + lane;
        picks[lane] = position % count == i ? lanes + position / count : lane;
      }
      LLVMValueRef stored = element_to_memory(emitter, type, vectors[i]);
      if (lanes > 1 && count > 1) {
        mixed = value_shuffle(emitter, mixed, stored, picks, lanes);
      } else if (i == piece) {
        mixed = stored;
      }
    }
    int64_t bytes = (int64_t)piece * lanes * type_size(type);
    store_stored(emitter, type, address_of(emitter, address, NULL, 0, bytes), mixed);
  }
}
