// Stands in for TensorFlow's header of this name: tensorflow::int32, string and their kin.
#include "../../../../hlort.hpp"
