"""Bounded caches that threads share."""

from collections.abc import Callable, Hashable
from threading import Condition
from typing import Any, Generic, TypeVar, cast

from cachetools import LRUCache, cached

T = TypeVar("T")


class Memo:
    """Computes each key once. A thread waits only for its own key, so an audit never holds up a slider."""

    def __init__(self, size: int) -> None:
        self._results: LRUCache[Hashable, Any] = LRUCache(size)
        self._condition = Condition()
        remember = cached(self._results, key=lambda key, _: key, condition=self._condition)
        self._get = remember(lambda _, compute: compute())

    def __call__(self, key: Hashable, compute: Callable[[], T]) -> T:
        return self._get(key, compute)

    def get(self, key: Hashable) -> Any:
        """None unless the result is ready."""
        with self._condition:
            return self._results.get(key)

    def put(self, key: Hashable, result: T) -> T:
        """A result that another thread stored first stays, and is returned."""
        return self(key, lambda: result)


class Cache:
    """Three memos, so that the many results of a drag or a sweep push out nothing of lasting use."""

    def __init__(self) -> None:
        self.kept = Memo(1024)  # more than there are
        self.large = Memo(16)  # such as edited signals and their graphs
        self.small = Memo(1024)  # such as scores


class kept_property(Generic[T]):
    """A property that is kept in its object's `cache`. Python 3.11's `cached_property` has one lock for
    all objects, which would make each reader wait for the others' exams.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, owner: Any, _: type | None = None) -> T:
        if owner is None:
            return cast(T, self)  # as `help` asks
        return owner.cache.kept(self, lambda: self._compute(owner))
