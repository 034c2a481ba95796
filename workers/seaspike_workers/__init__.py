"""Which worker owns a stream, the two queues, the worker loop and its supervision.

A message goes from ``dispatcher``, in an API process, through one of the ``queues`` to its stream's
``owner``, a thread of a ``worker``. That has the library run it in ``detection``, and commits what
``answers`` makes of the result.
"""
