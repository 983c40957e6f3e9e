#include "glue.h"

#include "model.h"

static model_STORAGE(storage);

hlort_status glue_init(hlort_function **function) {
  return hlort_init(function, model_static_data(), HLORT_ALLOCATE_ALL, storage, sizeof storage);
}

size_t glue_stack_bytes(void) {
  return model_STACK_BYTES;
}
