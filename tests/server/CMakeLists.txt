# Tests of server/.
impel_add_pytest(test_compare.py)
impel_add_pytest(test_record.py)
