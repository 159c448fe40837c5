"""`import qiime2` for PyPI's `rachis`, which lacks the alias that the distributions ship."""

import importlib
import importlib.abc
import importlib.util
import sys

import rachis


class _Alias(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, name, path=None, target=None):
        return importlib.util.spec_from_loader(name, self) if name.startswith("qiime2.") else None

    def exec_module(self, module):
        real_name = module.__name__.replace("qiime2", "rachis", 1)
        sys.modules[module.__name__] = importlib.import_module(real_name)


sys.meta_path.insert(0, _Alias())
sys.modules["qiime2"] = rachis
