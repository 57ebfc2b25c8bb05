LIBRARIES += inih
