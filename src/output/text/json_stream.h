// JSON that is too large to build as a tree: text that jansson has made, between arrays of numbers
// that are printed on the pool as they are written.
#pragma once

#include "base/threads/pool.h"
#include "output/text/json_values.h"

#define NUMBER_NULL INT64_MIN

// Gives `count` numbers from `first` on. Any worker may call it.
typedef void number_source(const void *context, size_t first, size_t count, int64_t *ret);

struct number_array {
	number_source *fill;
	const void *context;
	size_t first, count;
	bool is_in_millionths;
};

struct json_stream;

struct json_stream *json_stream_create(void);
void json_stream_destroy(struct json_stream *stream);
DEFINE_SCOPED(struct json_stream, json_stream_destroy)

// `key` is NULL for an item of an array, and for the outermost value. `bracket` is one of "{[]}".
void json_stream_open(struct json_stream *stream, const char *key, char bracket);
void json_stream_close(struct json_stream *stream, char bracket);
// Adds the members of `object` to the open one, and frees it.
void json_stream_members(struct json_stream *stream, json_t *object);
void json_stream_numbers(struct json_stream *stream, const char *key, struct number_array numbers);

struct error *json_stream_write(struct json_stream *stream, struct pool *pool, int fd);
