"""Stands in for Spack, which Debian lacks. It loads a recipe, checks its archive against its checksum,
and prints the arguments that Spack would give to `make` to install it, one to a line.

    spack_standin.py RECIPE PREFIX CC NAME=PREFIX...
"""

import hashlib
import runpy
import sys
import urllib.request
from types import SimpleNamespace

recipe, prefix, cc, *dependencies = sys.argv[1:]
prefixes = dict(each.split("=", 1) for each in dependencies)
declared, checksums = set(), []


class Spec:
    def __getitem__(self, name):
        assert name in declared, f"{name} is not a dependency"
        return SimpleNamespace(prefix=prefixes[name])

    def satisfies(self, variant):
        return variant[1:] in declared


class MakefilePackage:
    spec = Spec()
    prefix = prefix
    compiler = SimpleNamespace(cc=cc, cxx="g++", fc="gfortran")


sys.modules["spack_repo.builtin.build_systems.makefile"] = SimpleNamespace(MakefilePackage=MakefilePackage)
sys.modules["spack.package"] = SimpleNamespace(
    depends_on=lambda spec, type=None, when=None: declared.add(spec.split("@")[0]),
    license=lambda name: None,
    variant=lambda name, default, description: declared.add(name),
    version=lambda number, sha256: checksums.append(sha256),
)

package = runpy.run_path(recipe)["Isomer"]()
with urllib.request.urlopen(package.url) as archive:
    assert checksums == [hashlib.sha256(archive.read()).hexdigest()]
print(*package.install_targets, sep="\n")
