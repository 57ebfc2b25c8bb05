LIBRARIES += libdeflate
