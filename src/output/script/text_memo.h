// Remembers the text that was last made for a key, so that most of a line is copied and not made.
// It has a fixed size: a key takes the place of any other with its hash, and what is long is not
// kept. A zeroed one is empty.
// Threads: one at a time.
#pragma once

#include "base/buffer.h"
#include "base/containers/hash_index.h"
#include "base/cursor.h"

#define MEMO_SLOTS 512
#define MEMO_KEY_WORDS 15
#define MEMO_TEXT_SIZE 192
#define MEMO_BLOCK 64

struct memo_key {
	size_t count; // At least 1.
	uint64_t words[MEMO_KEY_WORDS];
};

struct memo_slot {
	uint32_t key_count, text_size;
	uint64_t key[MEMO_KEY_WORDS];
	uint8_t text[MEMO_TEXT_SIZE];
};

struct text_memo {
	struct memo_slot *slots; // For g_free().
};

// False if the key would be too long. Keys that differ only in the size of these are not told
// apart.
static inline bool memo_key_add(struct memo_key *key, struct bytes bytes)
{
	size_t count = (bytes.size + 7) / 8;
	if (bytes.size < 8 || count > MEMO_KEY_WORDS - key->count)
		return false;
	// The last word may overlap the one before it.
	for (size_t at = 0; at < bytes.size; at += 8)
		key->words[key->count++] =
			*(const unaligned_u64 *)(bytes.data + MIN(at, bytes.size - 8));
	return true;
}

static inline struct memo_slot *text_memo_slot(struct text_memo *memo, const struct memo_key *key)
{
	if (G_UNLIKELY(!memo->slots))
		memo->slots = g_new0(struct memo_slot, MEMO_SLOTS);
	uint64_t mixed = 0;
	for (size_t i = 0; i < key->count; i++)
		mixed = (mixed << 11 | mixed >> 53) + key->words[i];
	return &memo->slots[hash_u64(mixed) / (UINT32_MAX / MEMO_SLOTS + 1)];
}

// Appends the text, if the slot has that of this key.
static inline bool memo_slot_recall(const struct memo_slot *slot, const struct memo_key *key,
				    struct buffer *out)
{
	uint64_t difference = slot->key_count ^ key->count;
	for (size_t i = 0; i < key->count; i++)
		difference |= slot->key[i] ^ key->words[i];
	if (difference)
		return false;
	uint8_t *at = buffer_reserve(out, MEMO_TEXT_SIZE);
	size_t size = slot->text_size;
	for (size_t done = 0; done < size; done += MEMO_BLOCK)
		memcpy(at + done, slot->text + done, MEMO_BLOCK);
	out->size += size;
	return true;
}

// The key's text is what `out` holds from `start` on.
static inline void memo_slot_keep(struct memo_slot *slot, const struct memo_key *key,
				  const struct buffer *out, size_t start)
{
	if (out->size - start > MEMO_TEXT_SIZE)
		return;
	slot->key_count = (uint32_t)key->count;
	slot->text_size = (uint32_t)(out->size - start);
	memcpy(slot->key, key->words, key->count * sizeof(uint64_t));
	memcpy(slot->text, out->data + start, slot->text_size);
}
