// Stands in for TensorFlow's header of this name: tensorflow::XlaCompiledCpuFunction.
#include "../../../../hlort.hpp"
