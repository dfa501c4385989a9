"""Find the discourse relations of a text, and the connectives that would make them explicit.

The names in `__init__.pyi` are the public interface. Every submodule is private.
"""

import lazy_loader

# A name is imported on first use, so that a program pays only for the jobs that it does.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
