// Arithmetic formulas, compiled by recursive descent into trees of closures.
#include "handlers.hpp"

#include <cmath>
#include <functional>
#include <sstream>
#include <unordered_map>

namespace
{
using Variables = std::unordered_map<std::string, double>;
using Formula = std::function<double(const Variables &)>;

template <class Operator> Formula combine(Formula left, Formula right)
{
	return [left = std::move(left), right = std::move(right)](const Variables &variables) {
		return Operator()(left(variables), right(variables));
	};
}

struct Hypotenuse {
	double operator()(double a, double b) const
	{
		return std::hypot(a, b);
	}
};

const std::map<std::string, Formula (*)(Formula, Formula)> operators = {
	{ "+", combine<std::plus<>> },
	{ "-", combine<std::minus<>> },
	{ "*", combine<std::multiplies<>> },
	{ "#", combine<Hypotenuse> },
};

Formula compile(std::istream &tokens)
{
	std::string token;
	tokens >> token;
	if (token == "(") {
		Formula left = compile(tokens);
		tokens >> token;
		auto combine = operators.at(token);
		Formula right = compile(tokens);
		tokens >> token;
		return combine(std::move(left), std::move(right));
	}
	if (std::isdigit(token.front()))
		return [constant = std::stod(token)](const Variables &) { return constant; };
	return [token](const Variables &variables) { return variables.at(token); };
}
} // namespace

Json evaluate_formula(const Json &body)
{
	std::istringstream tokens(body.field<std::string>("formula"));
	Formula formula = compile(tokens);
	JsonArray values;
	for (int step = 0; step < 24; step++)
		values.push_back({ formula({ { "x", step / 24.0 }, { "y", std::sin(step) } }) });
	return { std::move(values) };
}
