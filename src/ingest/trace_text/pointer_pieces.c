// The pieces for %p and the kernel's extensions of it, as its printk-formats.rst describes them.
#include <arpa/inet.h>

#include "ingest/trace_text/piece.h"

#define MAC_SIZE 6
#define UUID_SIZE 16
#define LINUX_AF_INET6 10

PIECE_PRINTER(print_pointer)
{
	uint64_t address = piece_value(piece, printing);
	if (address)
		append_hex(printing->out, "0x", address);
	else
		buffer_append_string(printing->out, "(nil)");
}

PIECE_PRINTER(print_function)
{
	const struct function_namer *namer = printing->namer;
	uint64_t address = piece_value(piece, printing), start;
	const char *name = namer ? namer->name(namer->context, address, &start) : NULL;
	if (!name) {
		append_hex(printing->out, "0x", address);
		return;
	}
	buffer_append_string(printing->out, name);
	if (g_ascii_isupper(piece->text[0]))
		append_hex(printing->out, "+0x", address - start);
}

// False if the field has another size. Then `complaint` has been printed.
static bool copy_contents(const struct piece *piece, struct printing *printing, uint8_t *to,
			  size_t size, const char *complaint)
{
	struct bytes contents = piece_contents(piece, printing);
	if (contents.size == size)
		memcpy(to, contents.data, size);
	else
		buffer_append_string(printing->out, complaint);
	return contents.size == size;
}

static void reverse(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		uint8_t first = bytes[i];
		bytes[i] = bytes[size - 1 - i];
		bytes[size - 1 - i] = first;
	}
}

PIECE_PRINTER(print_mac)
{
	uint8_t mac[MAC_SIZE];
	if (!copy_contents(piece, printing, mac, sizeof(mac), "INVALIDMAC"))
		return;
	if (piece->text[1] == 'R')
		reverse(mac, sizeof(mac));
	const char *separator = piece->text[1] == 'F' ? "-" : ":";
	append_hex_bytes(printing->out, (struct bytes){ mac, sizeof(mac) },
			 piece->text[0] == 'M' ? separator : "");
}

static void append_ipv4(struct printing *printing, const char *letters, const uint8_t *address)
{
	uint8_t parts[4];
	memcpy(parts, address, sizeof(parts));
	if (strchr(letters, 'l') || (strchr(letters, 'h') && !printing->payload.is_big_endian))
		reverse(parts, sizeof(parts));
	buffer_printf(printing->out, letters[0] == 'I' ? "%d.%d.%d.%d" : "%03d.%03d.%03d.%03d",
		      parts[0], parts[1], parts[2], parts[3]);
}

static void append_ipv6(struct buffer *out, const char *letters, const uint8_t *address)
{
	if (letters[0] == 'I' && strchr(letters, 'c')) {
		char text[INET6_ADDRSTRLEN];
		buffer_append_string(out, inet_ntop(AF_INET6, address, text, sizeof(text)));
		return;
	}
	for (size_t at = 0; at < sizeof(struct in6_addr); at += 2) {
		buffer_append_string(out, at && letters[0] == 'I' ? ":" : "");
		append_hex_bytes(out, (struct bytes){ address + at, 2 }, "");
	}
}

PIECE_PRINTER(print_ipv4)
{
	uint8_t address[sizeof(struct in_addr)];
	if (copy_contents(piece, printing, address, sizeof(address), "INVALIDIPv4"))
		append_ipv4(printing, piece->text, address);
}

PIECE_PRINTER(print_ipv6)
{
	uint8_t address[sizeof(struct in6_addr)];
	if (copy_contents(piece, printing, address, sizeof(address), "INVALIDIPv6"))
		append_ipv6(printing->out, piece->text, address);
}

PIECE_PRINTER(print_socket_address)
{
	struct payload socket = { piece_contents(piece, printing),
				  .is_big_endian = printing->payload.is_big_endian };
	uint64_t family = payload_number(&socket, 0, sizeof(sa_family_t));
	bool is_v6 = family == LINUX_AF_INET6, shows_port = strchr(piece->text, 'p');
	if (!is_v6 && family != AF_INET)
		return;
	const uint8_t *start = socket.bytes.data;
	if (socket.bytes.size <
	    (is_v6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in))) {
		buffer_append_string(printing->out, is_v6 ? "INVALIDIPv6" : "INVALIDIPv4");
		return;
	}
	buffer_append_string(printing->out, is_v6 && shows_port ? "[" : "");
	if (is_v6)
		append_ipv6(printing->out, piece->text,
			    start + offsetof(struct sockaddr_in6, sin6_addr));
	else
		append_ipv4(printing, piece->text, start + offsetof(struct sockaddr_in, sin_addr));
	if (shows_port)
		buffer_printf(printing->out, "%s:%d", is_v6 ? "]" : "", start[2] << 8 | start[3]);
}

PIECE_PRINTER(print_uuid)
{
	static const size_t group_sizes[] = { 4, 2, 2, 2, 6 };
	uint8_t uuid[UUID_SIZE], *group = uuid;
	if (!copy_contents(piece, printing, uuid, sizeof(uuid), "INVALIDUUID"))
		return;
	struct buffer *out = printing->out;
	size_t start = out->size;
	for (size_t i = 0; i < G_N_ELEMENTS(group_sizes); group += group_sizes[i++]) {
		if (i < 3 && g_ascii_tolower(piece->text[1]) == 'l')
			reverse(group, group_sizes[i]);
		buffer_append_string(out, i ? "-" : "");
		append_hex_bytes(out, (struct bytes){ group, group_sizes[i] }, "");
	}
	for (size_t at = start; g_ascii_isupper(piece->text[1]) && at < out->size; at++)
		out->data[at] = (uint8_t)g_ascii_toupper((char)out->data[at]);
}

// The width is their number.
PIECE_PRINTER(print_hex_buffer)
{
	struct bytes contents = piece_contents(piece, printing);
	contents.size = MIN(contents.size, (size_t)(conversion->width ?: !conversion->star));
	char style = piece->text[1];
	append_hex_bytes(printing->out, contents,
			 style == 'C'	? ":"
			 : style == 'D' ? "-"
			 : style == 'N' ? ""
					: " ");
}

static const struct extension {
	const char *letters; // A regular expression.
	piece_printer *print;
} extensions[] = {
	{ "[sSfF]", print_function },
	{ "[mM][RF]?", print_mac },
	{ "[iI]4[hnlb]?", print_ipv4 },
	{ "[iI]6c?", print_ipv6 },
	{ "[iI]S[pfs]*[hnlb]?c?", print_socket_address },
	{ "U[lLbB]?", print_uuid },
	{ "h[CDN]?", print_hex_buffer },
};

// For g_free(). NULL if the format does not start with them.
static char *match_letters(const struct extension *extension, const char *format)
{
	g_autoptr(GRegex) pattern =
		g_regex_new(extension->letters, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	return g_regex_match(pattern, format, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

struct piece compile_pointer_piece(struct compiler *compiler, const char **format,
				   const struct tep_print_arg *argument)
{
	for (size_t i = 0; g_ascii_isalpha(**format) && i < G_N_ELEMENTS(extensions); i++) {
		g_autofree char *letters = match_letters(&extensions[i], *format);
		if (!letters)
			continue;
		*format += strlen(letters);
		struct piece piece = { extensions[i].print,
				       .text = arena_strdup(compiler->arena, letters) };
		if (piece.print == print_function)
			piece.value = compile_expression(compiler, argument);
		else
			piece.field = compile_field(compiler, argument);
		return piece;
	}
	return (struct piece){ print_pointer, .value = compile_expression(compiler, argument) };
}
