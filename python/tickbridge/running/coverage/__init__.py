"""Says what each counter of a launched game stands for, and reads the counters as it plays."""
