"""Where batches of jobs run: in this process, in local workers or on a cluster."""
