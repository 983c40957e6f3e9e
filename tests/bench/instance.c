// The one call that Python cannot make for itself, since the static data is in the header.
#include "model.h"

hlort_function *instance_create(int threads);

hlort_function *instance_create(int threads) {
  hlort_function *function = hlort_create(model_static_data());
  if (function && threads > 1) {
    hlort_set_thread_pool(function, hlort_thread_pool_create(threads));
  }
  return function;
}
