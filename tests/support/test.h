// What every test file includes: how to declare a test, where it runs, and checks on text.
//
// A file tests/*/NAME_test.c is the suite NAME, and its tests register themselves. Each runs in a
// process of its own, in an empty scratch folder that is also its HOME, with the fastreport under
// test first on PATH.
// Ownership: whatever a support function returns lives until the test ends. Tests free none of it.
// Threads: support functions are for the test's main thread; Check's assertions are for any.
#pragma once

#include <check.h>
#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Check would send its runner a message for each assertion that holds, which takes minutes in all.
#define _mark_point(file, line) ((void)0)

// Declares a test that runs `count` times, with `_i` counting from 0.
#define TEST_LOOP(name, count)                                                                     \
	static void name(int _i);                                                                  \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		static const TTest test = { #name, name, __FILE__, __LINE__ };                     \
		test_register(&test, count);                                                       \
	}                                                                                          \
	static void name(int _i G_GNUC_UNUSED)

// Declares a test that runs once for each row of an array, with `_i` as the index.
#define TEST_EACH(name, table) TEST_LOOP(name, G_N_ELEMENTS(table))

#define TEST(name) TEST_LOOP(name, 1)

void test_register(const TTest *test, int count);

// Ends the test as skipped; as failed when CI=true, where nothing may be missing.
G_NORETURN void skip_test(const char *reason, ...) G_GNUC_PRINTF(1, 2);

// For tests whose cost lies in outside tools: built with a sanitizer, they are not registered.
#ifdef TESTS_ARE_SANITIZED
#define UNLESS_SANITIZED(count) 0
#else
#define UNLESS_SANITIZED(count) (count)
#endif
#define PLAIN_TEST(name) TEST_LOOP(name, UNLESS_SANITIZED(1))
#define PLAIN_TEST_EACH(name, table) TEST_LOOP(name, UNLESS_SANITIZED(G_N_ELEMENTS(table)))

// For tests of public recordings, which are no part of the project: they are registered only if
// FASTREPORT_CORPUS is set.
bool has_corpus(void);
#define WITH_CORPUS(count) (has_corpus() ? (int)(count) : 0)
#define CORPUS_TEST(name) TEST_LOOP(name, WITH_CORPUS(1))
#define CORPUS_TEST_EACH(name, table) TEST_LOOP(name, WITH_CORPUS(G_N_ELEMENTS(table)))

// A NULL-terminated list of strings.
#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

// Hands `memory` to the test, so that it is no leak, and returns it.
void *keep(void *memory);
const char *format(const char *pattern, ...) G_GNUC_PRINTF(1, 2);

// Absolute paths. The scratch folder is also the current one, so a plain name often does.
const char *scratch_path(const char *name);
const char *source_path(const char *name); // From the top of the project.
const char *build_path(const char *name);
const char *corpus_path(const char *name); // Only in a test that is WITH_CORPUS().

// The path of `program` in a toolchain that packages/toolchains.txt names, or else skips the test:
// require_toolchain("python-3.12", "python3").
const char *require_toolchain(const char *toolchain, const char *program);

// For costly input that several tests only read: the first to ask runs `make` in the folder `name`,
// which is its scratch folder meanwhile. Returns that folder.
const char *shared_fixture(const char *name, void (*make)(void));

// The contents are followed by a NUL. `size` may be NULL.
const char *read_file(const char *path, size_t *size);
// These create missing folders, and return the absolute path.
const char *write_file(const char *path, const void *bytes, size_t size);
const char *write_text(const char *path, const char *text);

// The lines of `text` without their ends, NULL-terminated.
const char *const *split_lines(const char *text);
// `text` without empty lines, with each line trimmed and each run of blanks made one space.
const char *squeeze(const char *text);
size_t count_occurrences(const char *text, const char *part);

#define assert_contains(text, part) check_contains(__FILE__, __LINE__, text, part, true)
#define assert_lacks(text, part) check_contains(__FILE__, __LINE__, text, part, false)
// `pattern` is a Perl-style regular expression, in which ^ and $ match at every line.
#define assert_matches(text, pattern) check_matches(__FILE__, __LINE__, text, pattern)
// For long texts: a failure shows the first line that differs.
#define assert_same_text(actual, expected) check_same_text(__FILE__, __LINE__, actual, expected)

void check_contains(const char *file, int line, const char *text, const char *part, bool wanted);
void check_matches(const char *file, int line, const char *text, const char *pattern);
void check_same_text(const char *file, int line, const char *actual, const char *expected);
