"""How pip builds this project: it takes the wheel of the release that was built from this source, or else runs maturin.

pre-commit installs a Python hook with `pip install .` in a clone, so this is what spares the hook a compilation.
It must run on Python 3.6, which RHEL 8 has.
"""

import importlib
import os
import shutil
import subprocess

MATURIN = "maturin>=1.14,<2"
NO_RELEASE = 3

# maturin would warn that it is not the backend itself.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def released_wheel() -> "str | None":
    fetch = subprocess.run(["bash", "scripts/prebuilt", ".whl", "target/prebuilt"], stdout=subprocess.PIPE, check=False)
    if fetch.returncode == NO_RELEASE:
        return None
    if fetch.returncode != 0:
        raise SystemExit(fetch.returncode)
    return os.fsdecode(fetch.stdout).rstrip("\n")


def get_requires_for_build_wheel(config_settings: object = None) -> "list[str]":
    if released_wheel():
        return []
    if not shutil.which("cargo"):
        raise SystemExit("preshift: building from source needs Rust, and cargo is not on the PATH")
    return [MATURIN]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    wheel = released_wheel()
    if wheel:
        return os.path.basename(shutil.copy(wheel, wheel_directory))
    return str(importlib.import_module("maturin").build_wheel(wheel_directory, config_settings, metadata_directory))


def get_requires_for_build_sdist(config_settings: object = None) -> "list[str]":
    return [MATURIN]


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return str(importlib.import_module("maturin").build_sdist(sdist_directory, config_settings))
