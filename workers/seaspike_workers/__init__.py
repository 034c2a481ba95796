"""Jobs, the two queues, the worker loop and its supervision."""
