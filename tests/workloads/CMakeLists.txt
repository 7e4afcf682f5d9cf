# Tests of workloads/.
