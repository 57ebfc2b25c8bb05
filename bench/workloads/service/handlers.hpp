// What the service can be asked: each handler turns a request's body into a reply.
#pragma once

#include "json.hpp"

Json put_order(const Json &body);
Json summarize_orders(const Json &body);
Json evaluate_formula(const Json &body);
Json index_text(const Json &body);
Json scan_log(const Json &body);
Json flatten_document(const Json &body);
