// What hlort.h promises of golden/variables. One body runs over a generated header, the JIT and the
// interpreter, so it is plain C99.
#ifndef LIBRARY_CONTRACT_H
#define LIBRARY_CONTRACT_H

#include <string.h>

#include "hlort.h"

#define PROMISE(condition)                                                                         \
  if (!(condition)) {                                                                              \
    return #condition;                                                                             \
  }

static inline const char *broken_description(const hlort_function *f) {
  PROMISE(hlort_num_args(f) == 5 && hlort_num_variables(f) == 3 && hlort_num_results(f) == 4)
  PROMISE(hlort_arg_size(f, 0) == 24 && hlort_arg_size(f, 1) == 4 && hlort_arg_size(f, 2) == 12)
  PROMISE(hlort_result_size(f, 0) == 24 && hlort_result_size(f, 3) == 4)
  PROMISE(!hlort_arg_data(f, 5) && !hlort_arg_data(f, -1) && !hlort_result_data(f, 4))
  PROMISE(hlort_arg_size(f, 5) == 0 && hlort_result_size(f, -1) == 0)
  PROMISE(hlort_result_data(f, 2) == hlort_arg_data(f, 3))
  PROMISE(hlort_result_data(f, 3) == hlort_arg_data(f, 4))

  PROMISE(hlort_has_name_indices(f) && hlort_lookup_arg_index(f, "x") == 0)
  PROMISE(hlort_lookup_variable_index(f, "scale") == 2)
  PROMISE(hlort_lookup_variable_index(f, "counters/count") == 4)
  PROMISE(hlort_lookup_result_index(f, "scaled") == 0)
  PROMISE(hlort_lookup_arg_index(f, "") == -1 && hlort_lookup_result_index(f, "") == -1)
  PROMISE(hlort_lookup_arg_index(f, "scale") == -1 && hlort_lookup_variable_index(f, "x") == -1)
  PROMISE(hlort_lookup_result_index(f, "total") == -1 && hlort_lookup_arg_index(f, "xx") == -1)
  const hlort_static_data *data = hlort_get_static_data(f);
  PROMISE(strcmp(data->arg_names[1], "") == 0 && !data->arg_names[2])
  PROMISE(!data->variable_names[3] && !data->result_names[2])
  PROMISE(data->buffers[data->arg_buffers[3]].kind == HLORT_BUFFER_PARAMETER)
  PROMISE(data->buffers[data->result_buffers[0]].kind == HLORT_BUFFER_TEMP)

  PROMISE(hlort_has_program_shape(f) && !hlort_arg_shape(f, 5))
  const hlort_shape *shape = hlort_arg_shape(f, 0);
  PROMISE(shape->type == HLORT_F32 && shape->rank == 2 && shape->dims[1] == 3)
  PROMISE(hlort_result_shape(f, 1)->type == HLORT_S32 && hlort_result_shape(f, 1)->rank == 0)
  return NULL;
}

static inline const char *broken_run(hlort_function *f, const hlort_function *other) {
  static const float x[6] = {1, 2, 3, 4, 5, 6};
  static const float scale[3] = {2, 3, 4};
  const float *total = (const float *)hlort_arg_data(f, 3);
  PROMISE(hlort_set_arg_data(f, 0, x) == HLORT_OK)
  *(int32_t *)hlort_arg_data(f, 1) = 7;
  memcpy(hlort_arg_data(f, 2), scale, sizeof scale);
  PROMISE(hlort_run(f) == HLORT_OK && hlort_run(f) == HLORT_OK)
  PROMISE(((const float *)hlort_result_data(f, 0))[5] == 24 && total[5] == 48)
  PROMISE(*(const int32_t *)hlort_result_data(f, 1) == 7)
  PROMISE(*(const int32_t *)hlort_result_data(f, 3) == 14)
  PROMISE(*(const int32_t *)hlort_arg_data(other, 4) == 0)
  hlort_reset(f);
  PROMISE(total[5] == 0 && ((const float *)hlort_arg_data(f, 2))[0] == 0)
  PROMISE(*(const int32_t *)hlort_arg_data(f, 1) == 7)
  return NULL;
}

// The first promise that is broken, or NULL.
static inline const char *broken_promise(const hlort_static_data *data) {
  hlort_function *f = hlort_create(data);
  hlort_function *other = hlort_create(data);
  const char *broken = f && other ? broken_description(f) : "hlort_create";
  broken = broken ? broken : broken_run(f, other);
  hlort_destroy(other);
  hlort_destroy(f);
  return broken;
}

#endif
