#include "symcache/symbols/demangle.h"

#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

#include "base/buffer.h"
#include "symcache/common/shared_table.h"
#include "symcache/symbols/plain_manglings.h"

// libiberty's C++ demangler takes stack in proportion to the name, and its own limit of 1,024 bytes
// is too low for real templates. So a longer name gets a thread with a stack to fit.
#define LONGEST_NAME_ON_OUR_STACK ((size_t)2 << 10)
#define LONGEST_MANGLED_NAME ((size_t)256 << 10)
#define STACK_PER_BYTE 1024
// Back references let a short name expand exponentially.
#define LONGEST_DEMANGLED_NAME ((size_t)1 << 20)

struct demangler {
	enum demangling mode;
	struct shared_table *names;
};

struct demangled_name {
	struct shared_entry entry;
	char text[];
};

struct output {
	const char *mangled;
	int flags;
	bool is_demangled;
	struct buffer text;
	jmp_buf too_long;
};

struct demangler *demangler_create(enum demangling mode)
{
	struct demangler *demangler = g_new(struct demangler, 1);
	*demangler = (struct demangler){ mode, shared_table_create(g_free) };
	return demangler;
}

void demangler_destroy(struct demangler *demangler)
{
	shared_table_destroy(demangler->names);
	g_free(demangler);
}

static void collect(const char *text, size_t size, void *context)
{
	struct output *out = context;
	if (out->text.size + size > LONGEST_DEMANGLED_NAME)
		longjmp(out->too_long, 1); // The callback has no other way to stop libiberty.
	buffer_append(&out->text, text, size);
}

static void *run_libiberty(void *context)
{
	struct output *out = context;
	if (setjmp(out->too_long))
		return NULL;
	// Rust goes first, as its legacy names are also valid C++ names.
	out->is_demangled = rust_demangle_callback(out->mangled, out->flags, collect, out);
	if (out->is_demangled)
		return NULL;
	out->text.size = 0;
	out->is_demangled = cplus_demangle_v3_callback(
		out->mangled, out->flags | DMGL_NO_RECURSE_LIMIT, collect, out);
	return NULL;
}

static void run_libiberty_with_enough_stack(struct output *out)
{
	size_t length = strlen(out->mangled);
	if (length <= LONGEST_NAME_ON_OUR_STACK) {
		run_libiberty(out);
		return;
	}
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	if (length <= LONGEST_MANGLED_NAME &&
	    !pthread_attr_setstacksize(&attributes, length * STACK_PER_BYTE) &&
	    !pthread_create(&thread, &attributes, run_libiberty, out))
		pthread_join(thread, NULL);
	pthread_attr_destroy(&attributes);
}

static bool ends_with(const char *start, const char *end, const char *word)
{
	size_t size = strlen(word);
	return (size_t)(end - start) >= size && !memcmp(end - size, word, size);
}

// The length of the symbol in "operator<<" and the like, whose angles are not brackets.
static size_t operator_length(const char *start, const char *at)
{
	static const char *const symbols[] = {
		"<=>", "<<=", ">>=", "<<", ">>", "<=", ">=", "<", ">"
	};
	if (g_str_has_prefix(at, "->"))
		return 2;
	if (!ends_with(start, at, "operator"))
		return 0;
	const char *word = at - strlen("operator");
	if (word > start && (g_ascii_isalnum(word[-1]) || word[-1] == '_'))
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
		if (g_str_has_prefix(at, symbols[i]))
			return strlen(symbols[i]);
	return 0;
}

// Rust's "<T as Trait>::f" and "m::<impl T>::f" are paths, and stay.
static bool opens_arguments(const char *start, const char *at)
{
	return at > start && !strchr("<(&[", at[-1]) && !g_str_has_prefix(at, "<impl ");
}

static void append_without_template_arguments(struct buffer *out, const char *name)
{
	size_t depth = 0;
	for (const char *at = name; *at;) {
		size_t length = operator_length(name, at);
		if (!length && *at == '<' && (depth || opens_arguments(name, at))) {
			if (!depth++) // With them goes the joint in "f::<T>" and "operator< <T>".
				out->size -= MIN(out->size,
						 ends_with(name, at, "::") ? 2U : at[-1] == ' ');
		} else if (!length && *at == '>' && depth) {
			depth--;
		} else if (!depth) {
			buffer_append(out, at, MAX(length, 1));
		}
		at += MAX(length, 1);
	}
}

static void append_demangled(struct buffer *text, const char *name, enum demangling mode)
{
	const char *suffix = strchrnul(name, '@'); // "@plt", or a version.
	g_autofree char *mangled = g_strndup(name, (size_t)(suffix - name));
	struct output out = { .mangled = mangled,
			      .flags = mode == DEMANGLE_FULL ? DMGL_PARAMS | DMGL_ANSI : 0 };
	run_libiberty_with_enough_stack(&out);
	if (out.is_demangled) {
		const char *plain = buffer_as_string(&out.text);
		if (mode == DEMANGLE_SHORT)
			append_without_template_arguments(text, plain);
		else
			buffer_append_string(text, plain);
		buffer_append_string(text, suffix);
	} else {
		buffer_append_string(text, name);
	}
	buffer_deinit(&out.text);
}

// The older mangling is that of C++, with a hash for the last part: "17h", 16 digits and "E".
bool is_rust_name(const char *mangled)
{
	if (!g_str_has_prefix(mangled, "_ZN"))
		return g_str_has_prefix(mangled, "_R") && g_ascii_isupper(mangled[2]);
	for (const char *hash = mangled; (hash = strstr(hash, "17h")); hash++)
		if (strspn(hash + 3, "0123456789abcdef") == 16 && hash[3 + 16] == 'E')
			return true;
	return false;
}

bool is_rust_closure(const char *mangled)
{
	return strstr(mangled, "$u7b$$u7b$closure$u7d$$u7d$");
}

char *demangle_signature(const char *name)
{
	struct buffer text = { 0 };
	append_demangled(&text, name, DEMANGLE_FULL);
	const char *full = buffer_as_string(&text);
	const char *end = strstr(full, " [clone ") ?: strchrnul(full, '@');
	char *signature = g_strndup(full, (size_t)(end - full));
	buffer_deinit(&text);
	return signature;
}

static const char *convert(struct demangler *demangler, const char *name)
{
	struct shared_key key = { .object = name };
	struct demangled_name *result = shared_table_find(demangler->names, key);
	if (result)
		return result->text;

	struct buffer text = { 0 };
	if (is_mangled(name))
		append_demangled(&text, name, demangler->mode);
	else if (may_have_plain_mangling(name))
		append_plainly_demangled(&text, name, demangler->mode == DEMANGLE_FULL);
	else
		append_without_template_arguments(&text, name);
	buffer_append(&text, "", 1);
	result = g_malloc(sizeof(*result) + text.size);
	memcpy(result->text, text.data, text.size);
	buffer_deinit(&text);
	result = shared_table_add(demangler->names, key, &result->entry);
	return result->text;
}

const char *demangle(struct demangler *demangler, const char *name)
{
	bool has_mangling = is_mangled(name) || may_have_plain_mangling(name);
	return demangler->mode != DEMANGLE_NONE && has_mangling ? convert(demangler, name) : name;
}

const char *demangle_dwarf_name(struct demangler *demangler, const char *name)
{
	return demangler->mode == DEMANGLE_SHORT && strchr(name, '<') ? convert(demangler, name)
								      : demangle(demangler, name);
}
