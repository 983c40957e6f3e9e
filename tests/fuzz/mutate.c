#include "fuzz/mutate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/vector.h"
#include "proto/field.h"

typedef struct Mutation {
  Context *context;
  unsigned random;
  Bytes input;
  Bytes output; // empty leaves the mutation to libFuzzer
  const char *const *families;
  const ProtobufCMessageDescriptor *descriptor;
} Mutation;

static size_t random_below(Mutation *mutation, size_t limit) {
  return (size_t)rand_r(&mutation->random) % limit;
}

static int64_t random_number(Mutation *mutation) {
  static const int64_t edges[] = {
      -1,        -2,        31,        32,        33,        64,           1 << 12,   1 << 20,
      INT32_MAX, 1LL << 31, 1LL << 32, 1LL << 37, 1LL << 40, -(1LL << 40), INT64_MAX, INT64_MIN};
  return random_below(mutation, 4) > 0 ? (int64_t)random_below(mutation, 6)
                                       : edges[random_below(mutation, COUNT_OF(edges))];
}

static size_t mutate(Mutation mutation, void (*work)(void *), uint8_t *data, size_t size,
                     size_t capacity) {
  mutation.context = context_create();
  mutation.input = (Bytes){(const char *)data, size};
  bool is_done = random_below(&mutation, 3) > 0 && context_try(mutation.context, work, &mutation) &&
                 mutation.output.size > 0 && mutation.output.size <= capacity;
  if (is_done) {
    memcpy(data, mutation.output.data, mutation.output.size);
  }
  context_destroy(mutation.context);
  return is_done ? mutation.output.size : LLVMFuzzerMutate(data, size, capacity);
}

// ---- Text

typedef VECTOR(Bytes) Tokens;

// A number, a word or one other character. The "x" of "2x3" is no part of a word.
static size_t token_size(const char *text, size_t at) {
  if (isdigit((unsigned char)text[at])) {
    return strspn(text + at, "0123456789");
  }
  bool is_times = text[at] == 'x' && at > 0 && isdigit((unsigned char)text[at - 1]);
  bool is_word = isalpha((unsigned char)text[at]) && !is_times;
  size_t size = 1;
  while (is_word && text[at + size] &&
         (isalnum((unsigned char)text[at + size]) || strchr("_-", text[at + size]))) {
    size++;
  }
  return size;
}

static Tokens split_tokens(Context *context, Bytes bytes) {
  const char *text = string_from_bytes(context, bytes.data, bytes.size);
  Tokens tokens = {0};
  for (size_t at = 0; at < bytes.size; at += tokens.at[tokens.count - 1].size) {
    PUSH(context, tokens, (Bytes){text + at, token_size(text, at)});
  }
  return tokens;
}

// NULL if nothing can stand for the token.
static const char *choose_replacement(Mutation *mutation, Bytes token) {
  Context *context = mutation->context;
  if (isdigit((unsigned char)token.data[0])) {
    return string_printf(context, "%" PRId64, random_number(mutation));
  }
  const char *word = string_printf(context, " %.*s ", (int)token.size, token.data);
  for (const char *const *family = mutation->families; *family; family++) {
    if (strstr(*family, word)) {
      const char *other = strchr(*family + random_below(mutation, strlen(*family) - 1), ' ') + 1;
      other = *other ? other : *family + 1;
      return string_from_bytes(context, other, strcspn(other, " "));
    }
  }
  return NULL;
}

static void replace_token(void *argument) {
  enum { TRIES = 20 };
  Mutation *mutation = argument;
  Tokens tokens = split_tokens(mutation->context, mutation->input);
  const Bytes *chosen = NULL;
  const char *replacement = NULL;
  for (int i = 0; i < TRIES && tokens.count > 0 && !replacement; i++) {
    chosen = &tokens.at[random_below(mutation, (size_t)tokens.count)];
    replacement = choose_replacement(mutation, *chosen);
  }
  bool is_everywhere = random_below(mutation, 2);
  Text text = {.context = mutation->context};
  for (int i = 0; replacement && i < tokens.count; i++) {
    const Bytes *token = &tokens.at[i];
    bool is_alike = token->size == chosen->size && !memcmp(token->data, chosen->data, token->size);
    if (is_everywhere ? is_alike : token == chosen) {
      text_append(&text, replacement);
    } else {
      text_append_bytes(&text, token->data, token->size);
    }
  }
  mutation->output = (Bytes){text.data, text.size};
}

size_t mutate_text(const char *const *families, uint8_t *data, size_t size, size_t capacity,
                   unsigned seed) {
  return mutate((Mutation){.random = seed, .families = families}, replace_token, data, size,
                capacity);
}

// ---- Messages

// One value of a field, at any depth.
typedef struct Slot {
  const Field *field;
  void *value;
  size_t *count; // of a repeated field's values, or NULL
} Slot;

typedef VECTOR(Slot) Slots;

static void collect_slots(Context *context, ProtobufCMessage *message, Slots *slots) {
  for (unsigned i = 0; i < message->descriptor->n_fields; i++) {
    const Field *field = &message->descriptor->fields[i];
    bool is_repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    void *length = is_repeated ? (char *)message + field->quantifier_offset : NULL;
    size_t count = 0;
    char *value = (char *)field_values(message, field, &count);
    for (; count > 0; count--, value += field_value_size(field)) {
      Slot slot = {field, value, length};
      PUSH(context, *slots, slot);
      if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        collect_slots(context, *(ProtobufCMessage **)slot.value, slots);
      }
    }
  }
}

// Gives the slot another slot's value, from a field of the same kind.
static void borrow_value(Mutation *mutation, Slots slots, Slot slot) {
  size_t first = random_below(mutation, (size_t)slots.count);
  for (size_t i = 0; i < (size_t)slots.count; i++) {
    Slot other = slots.at[(first + i) % (size_t)slots.count];
    if (other.field == slot.field) {
      memmove(slot.value, other.value, field_value_size(slot.field));
      return;
    }
  }
}

static void replace_number(Mutation *mutation, Slots slots, Slot slot) {
  size_t size = field_value_size(slot.field);
  const void *old = context_copy(mutation->context, slot.value, size, 1);
  uint64_t number = (uint64_t)random_number(mutation);
  bool is_everywhere = random_below(mutation, 2);
  for (int i = 0; i < slots.count; i++) {
    Slot other = slots.at[i];
    bool is_alike = other.field == slot.field && !memcmp(other.value, old, size);
    if (is_everywhere ? is_alike : other.value == slot.value) {
      field_store_bits(other.field, other.value, number);
    }
  }
}

static void replace_field(void *argument) {
  Mutation *mutation = argument;
  ProtobufCMessage *message =
      proto_unpack(mutation->context, mutation->descriptor, mutation->input);
  Slots slots = {0};
  collect_slots(mutation->context, message, &slots);
  if (slots.count == 0) {
    return;
  }
  Slot slot = slots.at[random_below(mutation, (size_t)slots.count)];
  ProtobufCType type = slot.field->type;
  if (slot.count && random_below(mutation, 4) == 0) {
    --*slot.count;
  } else if (type == PROTOBUF_C_TYPE_STRING || type == PROTOBUF_C_TYPE_BYTES) {
    borrow_value(mutation, slots, slot);
  } else if (type != PROTOBUF_C_TYPE_MESSAGE) {
    replace_number(mutation, slots, slot);
  }
  mutation->output = proto_pack(mutation->context, message);
}

size_t mutate_message(const ProtobufCMessageDescriptor *descriptor, uint8_t *data, size_t size,
                      size_t capacity, unsigned seed) {
  return mutate((Mutation){.random = seed, .descriptor = descriptor}, replace_field, data, size,
                capacity);
}
