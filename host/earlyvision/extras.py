"""The libraries that only some commands need."""

from importlib import import_module
from types import ModuleType

from earlyvision_hdl.spec.errors import MissingToolError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a module that an extra installs.

    Args:
        module: The name to import, such as "av".
        extra: The extra that installs it, such as "video".
        purpose: What needs it, as the subject of a sentence, such as "reading a video".

    Raises:
        MissingToolError: The module is missing or cannot be loaded. The message names the remedy.
    """
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingToolError(
            f"{purpose} needs {module.partition('.')[0]} ({error}); run pip install 'earlyvision[{extra}]'"
        ) from error
