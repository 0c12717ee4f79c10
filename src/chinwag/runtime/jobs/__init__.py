"""Keeps work that must outlive a restart, runs it when it is due, and delivers its result.

A job is a row in the jobs table, with a kind, an owner and a due time. A feature adds one through `services.jobs`
(`queue.py`), and declares a handler for its kind. When the job is due, `runner.py` takes a lease on the row
(`leases.py`), so that no other process runs it, and calls the handler. The handler's outcome is written in one
transaction: the job is deleted or moved, and its text becomes a new job of the kind SAY. `delivery_queue.py` sends that
line once its owner can be reached, and deletes it when the server has taken it.
"""
