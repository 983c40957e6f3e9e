// The arena over time, as SVG: offsets against the steps of the schedule.
#ifndef EMIT_ARENA_PICTURE_H
#define EMIT_ARENA_PICTURE_H

#include "emit/program.h"
#include "emit/xml.h"

// Only so many buffers are drawn, those of the greatest area, so that the page stays light.
enum { MAX_PICTURED_TEMPS = 5000 };

// Its colours are classes of templates/report.css.
void arena_picture_write(Xml *xml, Context *context, const Program *program);

#endif
