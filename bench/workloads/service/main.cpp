// A stand-in for a C++ service: threads make up requests, route them and format the replies.
// Usage: service CPU_SECONDS
#include "handlers.hpp"

#include <atomic>
#include <ctime>
#include <functional>
#include <iostream>
#include <pthread.h>
#include <regex>
#include <thread>

namespace
{
using Handler = std::function<Json(const Json &)>;

template <class Piece> Json repeat(size_t count, Piece piece)
{
	std::string text;
	while (count--)
		text += piece();
	return { std::move(text) };
}

std::string random_formula(Random &random, int depth)
{
	if (!depth || random() % 6 == 0)
		return random() % 2 ? std::to_string(random() % 100) : random() % 2 ? "x" : "y";
	return "( " + random_formula(random, depth - 1) + " " + "+-*#"[random() % 4] + " " +
	       random_formula(random, depth - 1) + " )";
}

std::string random_log_line(Random &random)
{
	return "user=" + random_word(random) + " path=/" + random_word(random) + "/" +
	       random_word(random) + " status=" + std::to_string(200 + random() % 300) + "\n";
}

struct Endpoint {
	std::string path;
	std::string field;
	std::function<Json(Random &)> make_field;
	Handler handler;
};

const std::vector<Endpoint> endpoints = {
	{ "orders", "notes", [](Random &r) { return random_json(r, 4); }, put_order },
	{ "summary", "notes", [](Random &r) { return random_json(r, 2); }, summarize_orders },
	{ "flatten", "document", [](Random &r) { return random_json(r, 7); }, flatten_document },
	{ "formula", "formula", [](Random &r) { return Json{ random_formula(r, 7) }; },
	  evaluate_formula },
	{ "index", "text",
	  [](Random &r) { return repeat(60, [&] { return random_word(r) + " "; }); }, index_text },
	{ "logs", "log", [](Random &r) { return repeat(20, [&] { return random_log_line(r); }); },
	  scan_log },
};

std::atomic<size_t> bytes_sent;

Handler with_request_id(Handler next)
{
	return [next = std::move(next)](const Json &body) {
		return Json{ JsonObject{ { "id", { body.field<long>("id") } },
					 { "result", next(body) } } };
	};
}

class Server
{
      public:
	Server()
	{
		for (const Endpoint &endpoint : endpoints)
			routes.emplace_back(std::regex("/v[12]/" + endpoint.path + R"(/\d+)"),
					    with_request_id(endpoint.handler));
	}

	std::string serve(const std::string &url, const std::string &body) const
	{
		for (const auto &[pattern, handler] : routes)
			if (std::regex_match(url, pattern))
				return format_json(handler(parse_json(body)));
		throw std::out_of_range("no route for " + url);
	}

      private:
	std::vector<std::pair<std::regex, Handler>> routes;
};

void send_request(const Server &server, Random &random)
{
	const Endpoint &endpoint = endpoints[random() % endpoints.size()];
	long id = static_cast<long>(random() % 100000);
	Json body{ JsonObject{ { "id", { id } },
			       { "name", { random_word(random) } },
			       { endpoint.field, endpoint.make_field(random) } } };
	std::string url = "/v1/" + endpoint.path + "/" + std::to_string(id);
	bytes_sent += server.serve(url, format_json(body)).size();
}

void run_worker(const Server &server, int number, double cpu_seconds)
{
	pthread_setname_np(pthread_self(), ("worker-" + std::to_string(number)).c_str());
	Random random(number);
	while (static_cast<double>(std::clock()) < cpu_seconds * CLOCKS_PER_SEC)
		for (int i = 0; i < 100; i++)
			send_request(server, random);
}
} // namespace

int main(int argc, char **argv)
{
	if (argc != 2) {
		std::cerr << "usage: service CPU_SECONDS\n";
		return 2;
	}
	const Server server;
	{
		std::vector<std::jthread> workers;
		for (int number = 0; number < 4; number++)
			workers.emplace_back(run_worker, std::cref(server), number,
					     std::stod(argv[1]));
	}
	std::cout << bytes_sent << " bytes sent\n";
}
