#include "support/deflated.h"

#include <elf.h>
#include <zlib.h>

#include "base/buffer.h"

struct bytes deflate_bytes(struct bytes data, struct deflation how)
{
	z_stream z = { .next_in = (uint8_t *)data.data };
	ck_assert_int_eq(deflateInit2(&z, how.level, Z_DEFLATED, MAX_WBITS, 8, how.strategy), Z_OK);
	struct buffer out = { 0 };
	for (int status = Z_OK; status != Z_STREAM_END;) {
		size_t left = data.size - z.total_in;
		z.avail_in = (unsigned)MIN(how.block_size ?: left, left);
		z.avail_out = 2 * z.avail_in + 64;
		z.next_out = buffer_reserve(&out, z.avail_out);
		status = deflate(&z, z.avail_in == left ? Z_FINISH : Z_BLOCK);
		ck_assert_int_ge(status, Z_OK);
		out.size = z.total_out;
	}
	deflateEnd(&z);
	// Exactly as large, so that a sanitizer sees a read past its end.
	return (struct bytes){ keep(g_realloc(out.data, out.size)), out.size };
}

void deflate_debug_sections(const char *path, size_t block_size)
{
	size_t size;
	const char *file = read_file(path, &size);
	struct buffer out = { 0 };
	buffer_append(&out, file, size);
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
	const Elf64_Shdr *sections = (const Elf64_Shdr *)(file + header->e_shoff);
	const char *names = file + sections[header->e_shstrndx].sh_offset;
	for (size_t i = 0; i < header->e_shnum; i++) {
		Elf64_Shdr section = sections[i];
		if (!g_str_has_prefix(names + section.sh_name, ".debug_"))
			continue;
		struct bytes plain = { (const uint8_t *)file + section.sh_offset, section.sh_size };
		struct bytes packed = deflated(plain, .level = 1, .block_size = block_size);
		const Elf64_Chdr prefix = { ELFCOMPRESS_ZLIB, .ch_size = plain.size, 1 };
		buffer_append(&out, &(uint64_t){ 0 }, -out.size % sizeof(uint64_t));
		section.sh_offset = out.size;
		section.sh_size = sizeof(prefix) + packed.size;
		section.sh_flags |= SHF_COMPRESSED;
		buffer_append(&out, &prefix, sizeof(prefix));
		buffer_append(&out, packed.data, packed.size);
		memcpy(out.data + header->e_shoff + i * sizeof(section), &section, sizeof(section));
	}
	write_file(path, out.data, out.size);
	buffer_deinit(&out);
}

struct bytes made_up_bytes(enum contents kind, size_t size, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	uint8_t *data = keep(g_malloc(size));
	for (size_t at = 0; at < size;) {
		uint32_t dice = g_rand_int(random);
		size_t distance = kind == RUNS	  ? 1 + dice % 20
				  : kind == TEXTS ? 999
						  : 1 + dice % 30000;
		size_t length = kind == NOISE ? 0 : (dice >> 16) % (kind == ENTRIES ? 6 : 600);
		for (; length && at >= distance && at < size; length--, at++)
			data[at] = data[at - distance];
		for (int left = 4; left && at < size; left--) // Some are rare, and get long codes.
			data[at++] = (uint8_t)(g_rand_int(random) >>
					       (kind == NOISE ? 0 : 24 + dice % 7));
	}
	return (struct bytes){ data, size };
}
