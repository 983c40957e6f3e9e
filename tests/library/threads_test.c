// Many threads in the library at once. `make test-threads` runs this under ThreadSanitizer.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "support/compile.h"
#include "support/test.h"

enum { THREADS = 6, SIZE = 128 };

static const char model[] =
    "HloModule m ENTRY e { x = f32[128,128] parameter(0)\n"
    "ROOT y = f32[128,128] dot(x, x), lhs_contracting_dims={1}, rhs_contracting_dims={0} }";

typedef struct Shared {
  pthread_barrier_t start;
  const hlocc_options *options;
  const hlort_static_data *data;
  hlort_thread_pool *pool;
  atomic_int builds;
  atomic_int registrations;
} Shared;

typedef struct Worker {
  pthread_t thread;
  Shared *shared;
  hlocc_compiler *registered;
  hlocc_result *object;
  hlocc_error *error;
  int number;
  bool is_right;
} Worker;

static hlocc_error *count_build(void *shared, hlocc_platform *platform) {
  (void)platform;
  ((Shared *)shared)->builds++;
  return NULL;
}

static hlocc_error *use_registry(Worker *worker) {
  char name[32];
  snprintf(name, sizeof name, "own%d", worker->number);
  hlocc_error *error = hlocc_register_platform("contested", count_build, worker->shared);
  worker->shared->registrations += !error;
  hlocc_error_destroy(error);
  error = hlocc_register_platform(name, count_build, worker->shared);
  return error ? error : hlocc_compiler_for_platform("contested", &worker->registered);
}

static bool squares_a_matrix(const Worker *worker, const hlort_static_data *data) {
  hlort_function *function = hlort_create(data);
  hlort_set_thread_pool(function, worker->shared->pool);
  float *x = hlort_arg_data(function, 0);
  for (int i = 0; i < SIZE * SIZE; i++) {
    x[i] = (float)worker->number;
  }
  bool is_right = hlort_run(function) == HLORT_OK;
  const float *y = hlort_result_data(function, 0);
  for (int i = 0; i < SIZE * SIZE; i++) {
    is_right &= y[i] == (float)(SIZE * worker->number * worker->number);
  }
  hlort_destroy(function);
  return is_right;
}

static hlocc_error *compile(const Worker *worker, bool ahead_of_time, hlocc_result **result) {
  hlocc_compiler *compiler = NULL;
  hlocc_module *module = NULL;
  const hlocc_options *options = worker->shared->options;
  hlocc_error *error = hlocc_compiler_for_platform("cpu", &compiler);
  hlocc_bytes text = {model, strlen(model)};
  error = error ? error : hlocc_module_parse("m.hlo", text, options, &module);
  return error ? error
               : (ahead_of_time ? hlocc_compile_ahead_of_time : hlocc_compile)(compiler, &module, 1,
                                                                               options, result);
}

static void *work(void *argument) {
  Worker *worker = argument;
  pthread_barrier_wait(&worker->shared->start);
  hlocc_result *result = NULL;
  hlocc_bytes report = {0};
  hlocc_error *error = use_registry(worker);
  error = error ? error : compile(worker, true, &worker->object);
  error = error ? error : hlocc_result_output(worker->object, HLOCC_OUTPUT_REPORT, &report);
  error = error ? error : compile(worker, false, &result);
  worker->is_right = !error && squares_a_matrix(worker, hlocc_result_static_data(result)) &&
                     squares_a_matrix(worker, worker->shared->data);
  hlocc_result_destroy(result);
  worker->error = error;
  return NULL;
}

static hlocc_bytes object_of(const Worker *worker) {
  hlocc_bytes bytes = {0};
  test_ok(hlocc_result_output(worker->object, HLOCC_OUTPUT_OBJECT, &bytes));
  return bytes;
}

START_TEST(threads_register_compile_and_run_at_once) {
  static Shared shared;
  shared.options = test_options("cpu", "max_threads=2");
  shared.data = hlocc_result_static_data(test_compile(model, "interpreter", NULL));
  shared.pool = hlort_thread_pool_create(2);
  pthread_barrier_init(&shared.start, NULL, THREADS);
  Worker workers[THREADS];
  for (int i = 0; i < THREADS; i++) {
    workers[i] = (Worker){.shared = &shared, .number = i};
    ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(workers[i].thread, NULL);
  }
  for (int i = 0; i < THREADS; i++) {
    test_ok(workers[i].error);
    ck_assert(workers[i].is_right && workers[i].registered == workers[0].registered);
    hlocc_bytes first = object_of(&workers[0]);
    hlocc_bytes object = object_of(&workers[i]);
    ck_assert(object.size == first.size && memcmp(object.data, first.data, first.size) == 0);
  }
  ck_assert(shared.registrations == 1 && shared.builds == 1);
  for (int i = 0; i < THREADS; i++) {
    hlocc_result_destroy(workers[i].object);
  }
  hlort_thread_pool_destroy(shared.pool);
}
END_TEST

Suite *test_suite(void) {
  return SUITE("threads", ONCE(threads_register_compile_and_run_at_once));
}
