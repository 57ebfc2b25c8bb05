// Text handlers: a word index, log scanning by regular expression, and flattened documents.
#include "handlers.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <list>
#include <memory>
#include <regex>
#include <set>
#include <sstream>

namespace
{
struct Trie {
	void add(std::string_view word)
	{
		if (word.empty()) {
			count++;
			return;
		}
		auto &child = children[word.front()];
		if (!child)
			child = std::make_unique<Trie>();
		child->add(word.substr(1));
	}

	void each(const std::string &prefix,
		  const std::function<void(const std::string &, long)> &visit) const
	{
		if (count)
			visit(prefix, count);
		for (const auto &[letter, child] : children)
			child->each(prefix + letter, visit);
	}

	std::map<char, std::unique_ptr<Trie>> children;
	long count = 0;
};

void flatten(const Json &json, const std::string &path, std::list<std::string> &paths)
{
	std::visit(Overloaded{
			   [&](const JsonArray &items) {
				   for (size_t i = 0; i < items.size(); i++)
					   flatten(items[i], path + "/" + std::to_string(i), paths);
			   },
			   [&](const JsonObject &members) {
				   for (const auto &[name, member] : members)
					   flatten(member, path + "/" + name, paths);
			   },
			   [&](const auto &) { paths.push_back(path); },
		   },
		   json.value);
}
} // namespace

Json index_text(const Json &body)
{
	std::istringstream words(body.field<std::string>("text"));
	Trie trie;
	std::for_each(std::istream_iterator<std::string>(words), {},
		      [&](const std::string &word) { trie.add(word); });
	std::vector<std::pair<long, std::string>> ranking;
	trie.each("", [&](const std::string &word, long n) { ranking.emplace_back(n, word); });
	std::stable_sort(ranking.rbegin(), ranking.rend());
	return { ranking.front().second };
}

Json scan_log(const Json &body)
{
	static const std::regex entry(R"(user=(\w+) path=((?:/\w+)+) status=(\d{3}))");
	const std::regex filter(body.field<std::string>("name").substr(0, 2) + "(?:ka|lo|[m-t]+)");
	const auto &log = body.field<std::string>("log");
	std::multiset<std::string> paths;
	for (std::sregex_iterator match(log.begin(), log.end(), entry), end; match != end; ++match)
		paths.insert(std::regex_replace(match->str(2), filter, "<$&>"));
	return { *paths.begin() };
}

Json flatten_document(const Json &body)
{
	std::list<std::string> paths;
	flatten(body, "", paths);
	paths.sort([](const auto &a, const auto &b) { return a.size() > b.size(); });
	return { paths.front() };
}
