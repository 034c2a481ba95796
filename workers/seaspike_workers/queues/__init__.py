"""The two queues, in-process and Redis. They move and keep bytes, and decide nothing."""
