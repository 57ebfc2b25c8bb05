// The words in our files. They are not those of any view, as they must never change. Readers
// refuse a mode, an end or a kind that they do not know, so after a release a new one needs a new
// version.
#pragma once

#include "profile/profile.h"

#define PPROF_VERSION 1

// The labels that stand for fields of an entry. Each column of the label sets makes one more, which
// has the name of its dimension.
enum label_key {
	LABEL_COMM,
	LABEL_PID,
	LABEL_TID,
	LABEL_CPU,
	LABEL_MODE,
	LABEL_STACK_END,
	LABEL_LEAF,
	LABEL_CHAIN,
	LABEL_KEY_COUNT,
};

#define CPUMODE_COUNT 8
#define MODULE_KIND_COUNT (MODULE_UNKNOWN + 1)
#define NO_CHAIN_WORD "none"
#define SAMPLES_SUFFIX "_samples"

extern const char *const label_key_words[LABEL_KEY_COUNT];
// What the table of strings starts with, NULL-ended, so that equal content keeps its bytes.
extern const char *const first_words[];
extern const char *const cpumode_words[CPUMODE_COUNT];
extern const char *const stack_end_words[STACK_END_COUNT];
extern const char *const module_kind_words[MODULE_KIND_COUNT];

// The index of `word` in one of those arrays, or -1.
#define FIND_WORD(words, word) find_word(words, G_N_ELEMENTS(words), word)
int find_word(const char *const *words, int count, const char *word);
