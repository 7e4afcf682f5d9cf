# The model of the cache protocol.
impel_add_pytests()
