LIBRARIES += libarchive libtraceevent
