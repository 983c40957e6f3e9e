// Compiles a model with autotuning, and shares the results through Redis, as a build farm would:
//
//   redis_cache HOST:PORT model.hlo model.o model.h [OPTION=VALUE]...
//
// The path of a Unix socket may stand in for HOST:PORT. A server that is down only costs time.
#include <hiredis/hiredis.h>
#include <hlocc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Cache {
  const char *address;
  redisContext *connection; // made on first use
  redisReply *reply;        // the latest, whose bytes are on loan to the compiler
} Cache;

static const struct timeval timeout = {.tv_sec = 2};

static redisContext *connect_to(const char *address) {
  const char *colon = strrchr(address, ':');
  if (!colon) {
    return redisConnectUnixWithTimeout(address, timeout);
  }
  char host[256];
  snprintf(host, sizeof host, "%.*s", (int)(colon - address), address);
  return redisConnectWithTimeout(host, (int)strtol(colon + 1, NULL, 10), timeout);
}

// Each "%b" in the format takes the key, and then the value. The reply goes in the cache.
static hlocc_error *send_command(Cache *cache, const char *format, hlocc_bytes key,
                                 hlocc_bytes value) {
  if (!cache->connection) {
    cache->connection = connect_to(cache->address);
    if (!cache->connection) {
      return hlocc_error_create(HLOCC_RESOURCE_EXHAUSTED, "out of memory");
    }
  }
  redisContext *connection = cache->connection;
  freeReplyObject(cache->reply);
  cache->reply = NULL;
  if (!connection->err && redisSetTimeout(connection, timeout) == REDIS_OK) {
    cache->reply = redisCommand(connection, format, key.data, key.size, value.data, value.size);
  }
  if (!cache->reply || cache->reply->type == REDIS_REPLY_ERROR) {
    char message[512];
    snprintf(message, sizeof message, "Redis at %s: %s", cache->address,
             cache->reply ? cache->reply->str : connection->errstr);
    return hlocc_error_create(HLOCC_UNAVAILABLE, message);
  }
  return NULL;
}

static hlocc_error *get(void *user, hlocc_bytes key, hlocc_bytes *value) {
  Cache *cache = user;
  hlocc_error *error = send_command(cache, "GET hlocc:%b", key, (hlocc_bytes){0});
  if (cache->reply && cache->reply->type == REDIS_REPLY_STRING) {
    *value = (hlocc_bytes){cache->reply->str, cache->reply->len};
  }
  return error;
}

// With NX the first of several builders wins, and they all go on to build the same object.
static hlocc_error *put(void *user, hlocc_bytes key, hlocc_bytes value, bool replace) {
  return send_command(user, replace ? "SET hlocc:%b %b" : "SET hlocc:%b %b NX", key, value);
}

static bool report(void *user, hlocc_autotune_event event, const char *message) {
  (void)user;
  if (event != HLOCC_AUTOTUNE_PROGRESS) {
    fprintf(stderr, "%s %s\n", event == HLOCC_AUTOTUNE_WARNING ? "warning:" : "tuned", message);
  }
  return true;
}

static hlocc_error *set_options(hlocc_options *options, char **settings) {
  hlocc_error *error = hlocc_options_set(options, "autotune", "true");
  for (; !error && *settings; settings++) {
    char *equals = strchr(*settings, '=');
    if (equals) {
      *equals = '\0';
    }
    error = hlocc_options_set(options, *settings, equals ? equals + 1 : "true");
  }
  return error;
}

static hlocc_error *save(hlocc_result *result, hlocc_output output, const char *path) {
  hlocc_bytes bytes = {0};
  hlocc_error *error = hlocc_result_output(result, output, &bytes);
  if (error) {
    return error;
  }
  FILE *file = fopen(path, "wb");
  bool is_written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
  if (!file || fclose(file) != 0 || !is_written) {
    perror(path);
    return hlocc_error_create(HLOCC_UNAVAILABLE, "error: an output was not written");
  }
  return NULL;
}

static hlocc_error *compile(const hlocc_options *options, const char *model,
                            hlocc_result **result) {
  hlocc_compiler *cpu = NULL;
  hlocc_module *module = NULL;
  hlocc_error *error = hlocc_compiler_for_platform("cpu", &cpu);
  error = error ? error : hlocc_module_read(model, options, &module);
  return error ? error : hlocc_compile_ahead_of_time(cpu, &module, 1, options, result);
}

int main(int argc, char **argv) {
  if (argc < 5) {
    fputs("usage: redis_cache HOST:PORT MODEL OBJECT HEADER [OPTION=VALUE]...\n", stderr);
    return 2;
  }
  signal(SIGPIPE, SIG_IGN); // a server that goes away must not end the build
  Cache cache = {.address = argv[1]};
  hlocc_options *options = NULL;
  hlocc_result *result = NULL;
  hlocc_error *error = hlocc_options_create("cpu", &options);
  if (!error) {
    hlocc_options_set_autotune_cache(options, get, put, &cache);
    hlocc_options_set_autotune_observer(options, report, NULL);
    error = set_options(options, argv + 5);
  }
  error = error ? error : compile(options, argv[2], &result);
  error = error ? error : save(result, HLOCC_OUTPUT_OBJECT, argv[3]);
  error = error ? error : save(result, HLOCC_OUTPUT_HEADER, argv[4]);
  if (error) {
    fprintf(stderr, "%s\n", hlocc_error_message(error));
  }
  int status = error ? 1 : 0;
  hlocc_error_destroy(error);
  hlocc_result_destroy(result);
  hlocc_options_destroy(options);
  freeReplyObject(cache.reply);
  redisFree(cache.connection);
  return status;
}
