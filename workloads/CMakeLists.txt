# What is run and how it is measured. No sockets, no Prometheus.
