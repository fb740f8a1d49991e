"""Builds the distributions (PEP 517 and 660). The work is that of scripts/stage.sh and Go, so no build tool is downloaded."""

import base64
import hashlib
import re
import shutil
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
# The Go module lies around this folder in a clone, and inside it in a source distribution.
MODULE = HERE / "go" if (HERE / "PKG-INFO").exists() else HERE.parent
PROJECT = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r'__version__ = "(.+)"', (HERE / "mrfopt/__init__.py").read_text())[0]
STEM = f"{PROJECT['name']}-{VERSION}"
PACKAGE = [*HERE.glob("mrfopt/**/*.py"), HERE / "mrfopt/py.typed"]
METADATA = [
    "Metadata-Version: 2.4",
    f"Name: {PROJECT['name']}",
    f"Version: {VERSION}",
    f"Summary: {PROJECT['description']}",
    f"Requires-Python: {PROJECT['requires-python']}",
    f"License-Expression: {PROJECT['license']}",
    *(f"Requires-Dist: {dependency}" for dependency in PROJECT["dependencies"]),
]


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Write a wheel of the package, the program, and HiGHS if that is installed. Return the file's name."""
    with tempfile.TemporaryDirectory() as tree:
        _copy(PACKAGE, HERE, Path(tree))
        return _wheel(Path(tree), "mrfopt", wheel_directory)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Write a wheel that has the program, and takes the Python files from this folder."""
    with tempfile.TemporaryDirectory() as tree:
        _write(Path(tree, "mrfopt.pth"), [str(HERE)])
        return _wheel(Path(tree), "mrfopt.editable", wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Write an archive of the package and of the program's source. Return the file's name."""
    code = [path for suffix in ("go", "s", "h", "html") for path in MODULE.rglob(f"*.{suffix}") if not path.name.endswith("_test.go")]
    others = [MODULE / name for name in ("go.mod", "go.sum", "LICENSE", "scripts/stage.sh", "scripts/install-solvers.sh")]
    packages = {path.parent for path in code if path.suffix == ".go"}  # A virtual environment in the clone has headers too.
    with tempfile.TemporaryDirectory() as tree, tarfile.open(Path(sdist_directory, f"{STEM}.tar.gz"), "w:gz") as archive:
        _copy([*PACKAGE, HERE / "pyproject.toml", HERE / "build_backend.py"], HERE, Path(tree))
        _copy([*(path for path in code if path.parent in packages), *others], MODULE, Path(tree, "go"))
        _write(Path(tree, "PKG-INFO"), [*METADATA, "Dynamic: License-File"])
        archive.add(tree, STEM)
    return f"{STEM}.tar.gz"


def _wheel(tree: Path, program_folder: str, wheel_directory: str) -> str:
    """Add the program and the metadata to the tree, and pack it."""
    program, info = tree / program_folder, tree / f"{STEM}.dist-info"
    subprocess.run([MODULE / "scripts/stage.sh", program], check=True)
    licences = info / "licenses"
    shutil.move(program / "licenses", licences)
    shutil.move(program / "LICENSE", licences)
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
    _write(info / "METADATA", [*METADATA, *(f"License-File: {path.relative_to(licences).as_posix()}" for path in _files(licences))])
    _write(info / "WHEEL", ["Wheel-Version: 1.0", "Generator: mrfopt", "Root-Is-Purelib: false", f"Tag: {tag}"])
    _write(info / "entry_points.txt", ["[console_scripts]", *(f"{name} = {target}" for name, target in PROJECT["scripts"].items())])
    wheel = Path(wheel_directory, f"{STEM}-{tag}.whl")
    _pack(tree, f"{info.name}/RECORD", wheel)
    return wheel.name


def _files(tree: Path) -> list[Path]:
    return sorted(path for path in tree.rglob("*") if path.is_file())


def _write(path: Path, lines: list[str]) -> None:
    path.write_text("".join(f"{line}\n" for line in lines))


def _copy(paths: Iterable[Path], source: Path, target: Path) -> None:
    for path in paths:
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)


def _pack(tree: Path, record_name: str, wheel: Path) -> None:
    """Zip the tree, with a record of each file's hash and size."""
    record = f"{record_name},,\n"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in _files(tree):
            name = path.relative_to(tree).as_posix()
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{path.stat().st_size}\n"
            archive.write(path, name)
        archive.writestr(record_name, record)
