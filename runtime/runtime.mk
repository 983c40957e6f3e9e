# The C++ base class, and the opt-in folder of stand-ins for TensorFlow's headers.
CPP_HEADERS := $(patsubst runtime/%,$(BUILD)/include/%,runtime/hlort.hpp \
  $(call find_files,runtime/hlort-tensorflow,*.h))
HEADERS += $(CPP_HEADERS)

$(CPP_HEADERS): $(BUILD)/include/%: runtime/%
	@mkdir -p $(@D)
	@cp $< $@
