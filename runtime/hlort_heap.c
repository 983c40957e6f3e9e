// Instances on the heap.
#include <stdlib.h>

#include "hlort.h"

hlort_function *hlort_create_with(const hlort_static_data *data, int allocation,
                                  hlort_status *status) {
  size_t size = hlort_storage_size(data, allocation);
  void *storage = size ? malloc(size) : NULL;
  hlort_function *function = NULL;
  hlort_status outcome = hlort_init(&function, data, allocation, storage, size);
  if (status) {
    *status = outcome;
  }
  if (outcome != HLORT_OK) {
    free(storage);
    return NULL;
  }
  if (data->num_kernels > 0) {
    hlort_set_clock(function, hlort_system_clock);
  }
  // Storage from malloc needs no padding, so the instance starts it.
  return storage;
}

hlort_function *hlort_create(const hlort_static_data *data) {
  return hlort_create_with(data, HLORT_ALLOCATE_ALL, NULL);
}

void hlort_destroy(hlort_function *function) {
  free(function);
}
