#include "base/code/tiers.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

struct mark {
	const char *text, *tier;
};

// V8 writes "JS:*f a.js:1:2". Before Node.js 20, the first word also varied with the tier.
static const char *const v8_kinds[] = { "JS:", "LazyCompile:", "Function:",
					"InterpretedFunction:" };
// A script's own code keeps its first word.
static const char *const v8_script_kinds[] = { "Script:", "Eval:" };
// An "o" is for code that a running loop was moved to, and a quote for that of just one closure.
static const struct mark v8_marks[] = {
	{ "~", "interpreted" }, { "^", "baseline" },   { "+'", "mid-tier" }, { "+", "mid-tier" },
	{ "o+", "mid-tier" },	{ "*'", "optimized" }, { "*", "optimized" }, { "o*", "optimized" },
};

// .NET writes "void [App] Program::F()[QuickJitted]". These start its last brackets.
static const struct mark dotnet_marks[] = {
	{ "[PreJIT]", "precompiled" },
	{ "[MinOptJitted]", "baseline" },
	{ "[QuickJitted]", "baseline" },
	{ "[InstrumentedTier]", "baseline" },
	{ "[InstrumentedTierOptimized]", "mid-tier" },
	{ "[Optimized", "optimized" },
};

// V8 writes "JS:f-1-liftoff" for WebAssembly.
static const struct mark wasm_marks[] = { { "-liftoff", "baseline" },
					  { "-turbofan", "optimized" } };

// The name without its tier is `head`, and then `length` bytes from `rest`.
struct parts {
	const char *tier, *head, *rest;
	size_t length;
};

#define FIND_PREFIX(name, prefixes) find_prefix(name, prefixes, G_N_ELEMENTS(prefixes))

static const char *find_prefix(const char *name, const char *const *prefixes, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (g_str_has_prefix(name, prefixes[i]))
			return prefixes[i];
	return NULL;
}

bool is_v8_name(const char *name)
{
	return FIND_PREFIX(name, v8_kinds) || FIND_PREFIX(name, v8_script_kinds);
}

static struct parts split_v8_name(const char *name)
{
	const char *script_kind = FIND_PREFIX(name, v8_script_kinds);
	const char *rest = name + strlen(script_kind ?: FIND_PREFIX(name, v8_kinds));
	struct parts parts = { .head = script_kind ?: "JS:", .rest = rest };
	for (size_t i = 0; !parts.tier && i < G_N_ELEMENTS(v8_marks); i++)
		if (g_str_has_prefix(rest, v8_marks[i].text)) {
			parts.tier = v8_marks[i].tier;
			parts.rest += strlen(v8_marks[i].text);
		}
	if (parts.tier && rest[0] == 'o' && parts.rest[0] == '\'')
		parts.rest++;
	parts.length = strlen(parts.rest);
	for (size_t i = 0; !parts.tier && i < G_N_ELEMENTS(wasm_marks); i++)
		if (g_str_has_suffix(rest, wasm_marks[i].text)) {
			parts.tier = wasm_marks[i].tier;
			parts.length -= strlen(wasm_marks[i].text);
		}
	return parts;
}

// Has no `head` if the name is of no such runtime.
static struct parts split(const char *name)
{
	if (is_v8_name(name))
		return split_v8_name(name);
	const char *last = strrchr(name, '[');
	for (size_t i = 0; last && i < G_N_ELEMENTS(dotnet_marks); i++)
		if (g_str_has_prefix(last, dotnet_marks[i].text))
			return (struct parts){ dotnet_marks[i].tier, "", name,
					       (size_t)(last - name) };
	return (struct parts){ 0 };
}

const char *tier_of_name(const char *name)
{
	return split(name).tier;
}

// The code that V8 and the JVM make for their own use.
static const char *const v8_builtin_kinds[] = { "Builtin:", "BytecodeHandler:" };
static const char *const runtime_kinds[] = { "RegExp:", "Interpreter" };
static const char *const jvm_trap_kinds[] = { "ExceptionBlob", "UncommonTrapBlob" };
static const char *const jvm_stub_kinds[] = { "StubRoutines",
					      "g1_pre_barrier_slow",
					      "g1_post_barrier_slow",
					      "Shared Runtime ",
					      "C1 Runtime ",
					      "resolve_virtual_call",
					      "resolve_opt_virtual_call",
					      "resolve_static_call",
					      "wrong_method_stub",
					      "ic_miss_stub" };

// Those that pass an exception on have given up their caller's frame, or its return address.
static bool is_jvm_stub(const char *name)
{
	return (FIND_PREFIX(name, jvm_stub_kinds) || g_str_has_suffix(name, " Runtime1 stub")) &&
	       !strstr(name, "_exception");
}

enum managed_kind managed_kind_of(const char *name)
{
	if (is_v8_name(name))
		return MANAGED_V8_FUNCTION;
	if (FIND_PREFIX(name, v8_builtin_kinds))
		return MANAGED_V8_BUILTIN;
	if (FIND_PREFIX(name, jvm_trap_kinds))
		return MANAGED_JVM_TRAP;
	if (g_str_has_prefix(name, "I2C/C2I adapters"))
		return MANAGED_JVM_ADAPTER;
	if (is_jvm_stub(name))
		return MANAGED_JVM_STUB;
	// The last is a stub under the name of a method.
	if (FIND_PREFIX(name, runtime_kinds) ||
	    fnmatch("*Continuation*enterSpecial*", name, 0) == 0)
		return MANAGED_OTHER;
	// The JVM writes "int A.f(int)", and its agents "LA;f(I)I" or "LA;::f". .NET has colons.
	bool is_method = (fnmatch("* *.*(*)", name, 0) == 0 && !strchr(name, ':')) ||
			 fnmatch("L*;*", name, 0) == 0;
	return is_method ? MANAGED_JVM_METHOD : NOT_MANAGED;
}

char *name_without_tier(const char *name)
{
	struct parts parts = split(name);
	if (!parts.head || (!parts.tier && g_str_has_prefix(name, parts.head)))
		return NULL;
	return g_strdup_printf("%s%.*s", parts.head, (int)parts.length, parts.rest);
}
