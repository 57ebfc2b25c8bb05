// Turns the parts of a recording from the other byte order into ours, in place, so that nothing
// else has to know of it. Whatever does not fit its layout is swapped as far as it goes.
#pragma once

#include "ingest/header/recording.h"

// `layout` has a character for each field:
//   2 4 8  a number of that many bytes   [...]  repeated as often as the last number says
//   .      a byte that stays             {...}  repeated to the end
//   s      a string after its length     a      the flags of an attr
// False if the bytes end too soon.
bool swap_fields(void *bytes, size_t size, const char *layout);

void swap_attr(void *attr, size_t size);
// False if the section is damaged, or if we do not know its layout.
bool swap_feature(const struct recording *recording, unsigned feature, void *section, size_t size);
// All but a payload that follows it. Kernel records need `events` to be finished.
void swap_record(const struct event_list *events, struct record *record);
