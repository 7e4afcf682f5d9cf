# Tests of dashboards/.
impel_add_pytests()
