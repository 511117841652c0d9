"""A bounded cache that threads share."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, TypeVar

from cachetools import LRUCache, cached

T = TypeVar("T")


class Memo:
    """Computes each key once. A thread waits only for its own key, so an audit never holds up a slider."""

    def __init__(self, size: int) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(size)
        remember = cached(self._results, key=lambda key, _: key, condition=Condition())
        self._get = remember(lambda _, compute: compute())

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get(key, compute)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def put(self, key: Hashable, result: Any) -> None:
        """A result that another thread stored first stays."""
        self(key, lambda: result)
