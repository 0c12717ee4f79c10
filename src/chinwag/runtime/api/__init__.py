"""What features are written against.

A feature declares itself on a `Feature` (`feature.py`), and its functions are handed a `Call` (`call.py`), through
which they reach the services, and so the other features' declarations. That would be an import circle. So the records
that store those functions (`Command`, `Tool`, `Hooks`, `PersonalData`) don't import `Call` or `Services`. The
functions' signatures are checked where they are declared, in `Feature`.
"""
