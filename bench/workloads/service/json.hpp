// JSON documents as a recursive variant.
#pragma once

#include <map>
#include <random>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct Json;
using JsonArray = std::vector<Json>;
using JsonObject = std::map<std::string, Json, std::less<>>;

struct Json {
	std::variant<std::nullptr_t, bool, long, double, std::string, JsonArray, JsonObject> value;

	template <class T> const T &field(std::string_view name) const
	{
		return std::get<T>(std::get<JsonObject>(value).find(name)->second.value);
	}
};

template <class... Cases> struct Overloaded : Cases... {
	using Cases::operator()...;
};
template <class... Cases> Overloaded(Cases...) -> Overloaded<Cases...>;

using Random = std::mt19937_64;

Json parse_json(std::string_view text);
std::string format_json(const Json &json);
Json random_json(Random &random, int depth);
std::string random_word(Random &random);
