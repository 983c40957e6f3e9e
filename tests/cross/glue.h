// All that the driver knows of the model, so that it is compiled once for each target.
#ifndef TESTS_CROSS_GLUE_H
#define TESTS_CROSS_GLUE_H

#include "hlort.h"

hlort_status glue_init(hlort_function **function);
size_t glue_stack_bytes(void);

#endif
