"""The command line. It presents; it holds no SQL and makes no decisions."""
