// The options that say how functions are annotated, as text or in the browser.
#pragma once

#include "annotate/wording.h"
#include "cli/session.h"

#define LISTING_OPTIONS OPTION_GROUP(listing_option_table, "Annotation:")

extern const struct poptOption listing_option_table[];

// The session owns what the annotator points to.
struct error *listing_options_resolve(struct session *session, struct annotator *annotator,
				      struct listing_style *style);
