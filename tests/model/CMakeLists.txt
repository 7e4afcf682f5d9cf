# The models of the cache protocol and of the move from rseq to epochs.
impel_add_pytests()
