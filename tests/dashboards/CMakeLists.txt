# Tests of dashboards/.
impel_add_pytest(test_live_page.py)
impel_add_pytest(test_prometheus.py)
