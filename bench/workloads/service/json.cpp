#include "json.hpp"

#include <charconv>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace
{
class Parser
{
      public:
	explicit Parser(std::string_view text) : rest(text)
	{
	}

	Json value()
	{
		if (accept("null"))
			return { nullptr };
		if (accept("true"))
			return { true };
		if (accept("false"))
			return { false };
		if (accept("["))
			return { list<JsonArray>("]", [&] { return value(); }) };
		if (accept("{"))
			return { list<JsonObject>("}", [&] { return member(); }) };
		return rest.front() == '"' ? Json{ string() } : number();
	}

      private:
	bool accept(std::string_view token)
	{
		bool found = rest.starts_with(token);
		if (found)
			rest.remove_prefix(token.size());
		return found;
	}

	std::string_view take_until(std::string_view stops)
	{
		auto taken = rest.substr(0, rest.find_first_of(stops));
		rest.remove_prefix(taken.size());
		return taken;
	}

	template <class Container, class Item> Container list(std::string_view close, Item item)
	{
		Container items;
		for (; !accept(close); accept(","))
			items.insert(items.end(), item());
		return items;
	}

	JsonObject::value_type member()
	{
		std::string name = string();
		if (!accept(":"))
			throw std::invalid_argument("no colon after " + name);
		return { std::move(name), value() };
	}

	std::string string()
	{
		accept("\"");
		std::string text(take_until("\""));
		accept("\"");
		return text;
	}

	Json number()
	{
		auto digits = take_until(",]}");
		auto convert = [&](auto result) {
			std::from_chars(digits.begin(), digits.end(), result);
			return Json{ result };
		};
		return digits.find('.') == digits.npos ? convert(0L) : convert(0.0);
	}

	std::string_view rest;
};

struct Writer {
	void operator()(std::nullptr_t)
	{
		out << "null";
	}
	void operator()(const std::string &text)
	{
		out << std::quoted(text);
	}
	void operator()(const Json &json)
	{
		std::visit(*this, json.value);
	}
	void operator()(const JsonArray &items)
	{
		list('[', items, ']');
	}
	void operator()(const JsonObject &members)
	{
		list('{', members, '}');
	}
	template <class Scalar> void operator()(Scalar scalar)
	{
		out << std::boolalpha << scalar;
	}

	void operator()(const JsonObject::value_type &member)
	{
		out << std::quoted(member.first) << ':';
		(*this)(member.second);
	}

	template <class Container> void list(char open, const Container &items, char close)
	{
		const char *separator = "";
		out << open;
		for (const auto &item : items) {
			out << std::exchange(separator, ",");
			(*this)(item);
		}
		out << close;
	}

	std::ostringstream out;
};
} // namespace

Json parse_json(std::string_view text)
{
	return Parser(text).value();
}

std::string format_json(const Json &json)
{
	Writer writer;
	writer(json);
	return writer.out.str();
}

std::string random_word(Random &random)
{
	static const char *const syllables[] = {
		"ka", "lo", "min", "tor", "es", "quo", "bra", "nu"
	};
	std::string word;
	for (auto left = 1 + random() % 7; left; left--)
		word += syllables[random() % std::size(syllables)];
	return word;
}

Json random_json(Random &random, int depth)
{
	switch (random() % (depth ? 9 : 4)) {
	case 0:
		return { random() % 2 == 0 };
	case 1:
		return { static_cast<long>(random() % 100000) };
	case 2:
		return { std::normal_distribution(50.0, 20.0)(random) };
	case 3:
		return { random_word(random) };
	case 4:
	case 5: {
		JsonArray items(random() % 6);
		for (Json &item : items)
			item = random_json(random, depth - 1);
		return { std::move(items) };
	}
	default:
		JsonObject members;
		for (auto left = random() % 6; left; left--)
			members.emplace(random_word(random), random_json(random, depth - 1));
		return { std::move(members) };
	}
}
