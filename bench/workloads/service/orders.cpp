// A table of recent orders that all threads share, with group-by queries.
#include "handlers.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <mutex>
#include <numeric>
#include <shared_mutex>
#include <tuple>
#include <unordered_map>

namespace
{
struct Order {
	std::string customer;
	long product;
	double price;
};

constexpr size_t kept_orders = 400;
std::shared_mutex orders_lock;
std::deque<Order> orders;

template <template <class...> class Map, class KeyOf> Json top_groups(KeyOf key_of)
{
	using Key = std::decay_t<std::invoke_result_t<KeyOf, Order>>;
	Map<Key, std::vector<double>> groups;
	{
		std::shared_lock reading(orders_lock);
		for (const Order &order : orders)
			groups[std::invoke(key_of, order)].push_back(order.price);
	}
	std::vector<std::tuple<double, double, Key>> rows;
	for (auto &[key, prices] : groups) {
		auto median = prices.begin() + prices.size() / 2;
		std::nth_element(prices.begin(), median, prices.end());
		rows.emplace_back(std::reduce(prices.begin(), prices.end()), *median, key);
	}
	std::sort(rows.begin(), rows.end(), std::greater<>());
	rows.resize(std::min<size_t>(rows.size(), 8));

	JsonArray reply;
	for (const auto &[total, median, key] : rows)
		reply.push_back({ JsonObject{ { "total", { total } }, { "median", { median } } } });
	return { std::move(reply) };
}
} // namespace

Json put_order(const Json &body)
{
	Order order{ body.field<std::string>("name"), body.field<long>("id") % 300,
		     static_cast<double>(body.field<long>("id")) / 100 };
	std::unique_lock writing(orders_lock);
	orders.push_back(std::move(order));
	if (orders.size() > kept_orders)
		orders.pop_front();
	return body;
}

Json summarize_orders(const Json &body)
{
	switch (body.field<long>("id") % 4) {
	case 0:
		return top_groups<std::map>(&Order::customer);
	case 1:
		return top_groups<std::unordered_map>(&Order::customer);
	case 2:
		return top_groups<std::unordered_map>(&Order::product);
	default:
		return top_groups<std::map>([](const Order &order) {
			return std::pair(order.customer.substr(0, 2), order.product % 10);
		});
	}
}
