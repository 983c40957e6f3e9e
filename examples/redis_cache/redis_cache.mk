# The example needs hiredis, and its test a Redis server, so neither is part of `make test`.

REDIS_CACHE := $(BUILD)/examples/redis_cache/redis_cache

.PHONY: deps-redis test-redis

deps-redis: ## install Redis and its client library, for test-redis
	@$(call install_packages,libhiredis-dev redis-server)

$(REDIS_CACHE): examples/redis_cache/main.c $(LIBRARY) $(RUNTIME) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 $(SANITIZE_FLAGS) -I$(BUILD)/include $(filter-out %.h,$^) $(LLVM_LIBS) $(LIBS) \
	  -lhiredis -o $@

test-redis: $(REDIS_CACHE) ## test the shared autotune cache against a Redis server on loopback
	@examples/redis_cache/test.sh $<
