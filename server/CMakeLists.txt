# The impel program.
