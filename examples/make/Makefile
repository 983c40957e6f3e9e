# Builds with an installed hlocc. Set PKG_CONFIG_PATH if its prefix is not a usual one.
HLOCC := $(shell pkg-config --variable=hlocc hlocc)
CPPFLAGS += $(shell pkg-config --cflags hlort)
LDLIBS += -Wl,-Bstatic $(shell pkg-config --libs hlort) -Wl,-Bdynamic -pthread

main: main.o scale.o
main.o: scale.h

# The depfile lists all that was read: the model, its config or checkpoint, and the file of flags.
scale.h scale.o &: $(HLOCC)
	$(HLOCC) @scale.flags -o scale --depfile=scale.d

-include scale.d

.PHONY: clean
clean:
	rm -f main main.o scale.h scale.o scale.d
