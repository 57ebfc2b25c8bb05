LIBRARIES += sqlite3
