"""Describe this interpreter to pybridge, in words that an old Python also runs."""

import sys

if sys.path and not sys.path[0]:
    del sys.path[0]

import encodings
import os
import sysconfig


def setting(name: str) -> str:
    return str(sysconfig.get_config_var(name) or "")


def library() -> str:
    """Find the shared library. A static build's settings name only an archive."""
    stem = "libpython" + setting("LDVERSION")
    names = [setting("INSTSONAME"), stem + ".so.1.0", stem + ".so", stem + ".dylib"]
    folders = [
        os.path.join(sys.base_prefix, "lib"),
        setting("LIBDIR"),
        os.path.join(setting("LIBDIR"), setting("MULTIARCH")),
        setting("PYTHONFRAMEWORKPREFIX"),
    ]
    for folder in filter(os.path.isabs, folders):
        for name in names:
            path = os.path.join(folder, name)
            if not name.endswith(".a") and os.path.isfile(path):
                return path
    return ""


facts = [sys.implementation.name, sys.version.split()[0], sys.executable, sys.prefix, library()]
facts += [sysconfig.get_path("purelib"), os.path.dirname(encodings.__file__)]
# The marker sets these apart from anything that site customisations print.
os.write(1, b"\0".join([b"\0probe"] + [os.fsencode(fact) for fact in facts] + [b""]))
