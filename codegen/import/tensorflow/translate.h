// Turns a TensorFlow model into a module.
#ifndef IMPORT_TENSORFLOW_TRANSLATE_H
#define IMPORT_TENSORFLOW_TRANSLATE_H

#include "import/tensorflow/model.h"

Module *model_translate(const Model *model, const Tf__Config *config);

#endif
