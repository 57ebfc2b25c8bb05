// The options that say how functions are annotated, as text or in the browser.
#pragma once

#include "annotate/wording.h"
#include "cli/options/options.h"
#include "load/loader.h"

#define LISTING_OPTIONS OPTION_GROUP(listing_option_table, "Annotation:")

extern const struct poptOption listing_option_table[];

// The loader owns what the annotator points to.
struct error *listing_options_resolve(struct loader *loader, struct annotator *annotator,
				      struct listing_style *style);
