"""Changes to Limnoria's own behaviour, where its public interface offers no way.

Each module says what Limnoria does and why that won't do. `patching.py` applies and removes the patches. They depend
on Limnoria's insides, so check them all before you raise its upper bound in `pyproject.toml`.
"""
