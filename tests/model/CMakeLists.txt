# The model of the cache protocol.
impel_add_pytest(test_model.py)
