# Tests of server/.
impel_add_pytest(test_compare.py)
impel_add_pytest(test_record.py)
impel_add_test(server_test SOURCES server_test.cc LIBRARIES impel_server)
impel_add_pytest(test_command_line.py)
impel_add_pytest(test_openapi.py)
impel_add_pytest(test_refusals.py)
impel_add_pytest(test_runs.py)
impel_add_pytest(test_store.py)
