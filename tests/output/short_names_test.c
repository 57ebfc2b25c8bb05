#include "output/flame/short_names.h"
#include "support/test.h"

// The shortest forms that still differ, with '|' between them. "NAME@BINARY" is of another binary.
static const char *shortest(const char *names)
{
	g_auto(GStrv) list = g_strsplit(names, "|", 0);
	struct label labels[8];
	struct module modules[8];
	uint32_t ids[8], count = 0;
	for (; list[count]; count++) {
		char *at = strchr(list[count], '@');
		modules[count] = (struct module){ .short_name = at ? at + 1 : "app" };
		if (at)
			*at = '\0';
		labels[count] = (struct label){ list[count], .module = &modules[count] };
		ids[count] = count;
	}
	struct pool *pool;
	ck_assert_ptr_null(pool_create(1, &pool));
	struct short_names made =
		short_names_create(pool, &(struct label_table){ .labels = labels }, ids, count);
	GString *text = g_string_new(NULL);
	for (uint32_t i = 0; i < count; i++) {
		const char *rest = made.items[i].text;
		for (uint32_t scope = 0; scope < made.items[i].spare_scopes; scope++)
			rest = strstr(rest, SCOPE_END) + 1;
		g_string_append_printf(text, "%s%s", i ? "|" : "", rest);
	}
	g_string_replace(text, SCOPE_END, "", 0);
	short_names_deinit(&made);
	pool_destroy(pool);
	return keep(g_string_free(text, FALSE));
}

static const char *const cases[][2] = {
	{ "a::b<int, c::d>::run<long>", "run<…>" },
	{ "ns::route<4>|ns::route<5>", "route<4>|route<5>" },
	{ "x::A::parse|x::B::parse|parse", "A::parse|B::parse|parse" },
	{ "std::vector<ns::Json, A<ns::Json> >::clear|std::vector<int, A<int> >::clear",
	  "vector<Json…>::clear|vector<int…>::clear" },
	{ "f<P<a, b> >|f<P<a, c> >|f<Q>", "f<P…b…>|f<P…c…>|f<Q>" },
	{ "f<a::T>|f<b::T>", "f<T> #1|f<T> #2" },
	{ "add(int, long)|add(int, char*)|sub(int)", "add(…long)|add(…char*)|sub(…)" },
	{ "A::operator<|A::operator<< <char>|A::operator()|A::operator->",
	  "operator<|operator<< <…>|operator()|operator->" },
	{ "(anonymous namespace)::run|<a::T as b::U<c::V>>::next", "run|next" },
	{ "app::main::{{closure}}|f<fn() -> u8>", "main::{{closure}}|f<…>" },
	{ "py::<module>:/srv/a/x.py|py::f:/srv/a/x.py|py::f:/srv/b/x.py",
	  "py::<module>:…/x.py|f:…a/x.py|f:…b/x.py" },
	{ "JS:load node:internal/modules/loader:1:2", "JS:load node:…/loader:1:2" },
	{ "example.org/x/net.(*Conn).Read|java.util.HashMap.<init>|sort.isra.0",
	  "Read|HashMap.<init>|sort.isra.0" },
	{ "main@cc1|main@as|twice|twice", "main (cc1)|main (as)|twice|twice" },
	{ "open<|a::|(|/", "open<|a::|(|/" },
};

TEST_EACH(names_lose_all_but_what_tells_them_apart, cases)
{
	ck_assert_str_eq(shortest(cases[_i][0]), cases[_i][1]);
}
