LIBRARIES += inih jansson
