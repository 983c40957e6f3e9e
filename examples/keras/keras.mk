# A Keras model, from training to a C++ program. PYTHON must have TensorFlow.

KERAS_EXAMPLE := $(BUILD)/examples/keras

$(KERAS_EXAMPLE)/saved_model/saved_model.pb: examples/keras/train.py
	$(PYTHON) $< $(KERAS_EXAMPLE)

$(KERAS_EXAMPLE)/waves.o: $(KERAS_EXAMPLE)/saved_model/saved_model.pb $(HLOCC)
	$(HLOCC) $(<D) -o $(basename $@) --cpp_class=example::Waves

$(KERAS_EXAMPLE)/waves: examples/keras/main.cc $(KERAS_EXAMPLE)/waves.o $(RUNTIME) | all
	$(CXX) -O2 $(SANITIZE_FLAGS) -I$(BUILD)/include -I$(@D) $^ -o $@

.PHONY: example-keras
example-keras: $(KERAS_EXAMPLE)/waves ## train a Keras model and run it from C++ (needs TensorFlow)
	@$<
