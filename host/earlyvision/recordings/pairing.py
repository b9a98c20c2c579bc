"""Pairs the items of two streams by time, holding only a few of them."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, pairwise
from statistics import median_low
from typing import TypeVar

ItemT = TypeVar("ItemT")

_SAMPLE = 6
"""A stream's frame interval is found from this many of its first items."""
_USUAL_INTERVAL = 100_000_000
"""The interval, in nanoseconds, that is assumed if neither stream has two items."""


def pair_by_time(
    frames: Iterable[ItemT], others: Iterable[ItemT], time: Callable[[ItemT], int], reach: float = 0.6
) -> Iterator[tuple[ItemT, ItemT | None]]:
    """Give each frame with the nearest of `others`, or with `None` if none is near enough.

    `reach` is the greatest distance, in frame intervals of the slower stream.
    """
    frames, own = _with_interval(frames, time)
    others, theirs = _with_interval(others, time)
    limit = reach * (max(own, theirs) or _USUAL_INTERVAL)
    current, following = next(others, None), next(others, None)
    previous = None
    for frame in frames:
        now = time(frame)
        restarted, previous = previous is not None and now < previous - 4 * limit, now
        # When a clock is set back, what the other stream has left from before then is passed over.
        while restarted and current is not None and following is not None and time(current) > now + limit:
            current, following = following, next(others, None)
        while current is not None and following is not None:
            distance, next_distance = abs(time(current) - now), abs(time(following) - now)
            if time(current) == now or (next_distance > distance and time(current) >= now - limit):
                break
            if next_distance > distance and time(following) > now:
                break
            current, following = following, next(others, None)
        if current is None or abs(time(current) - now) > limit:
            yield frame, None
            continue
        yield frame, current
        if following is not None and time(following) == time(current):  # unstamped items pair by order
            current, following = following, next(others, None)


def _with_interval(items: Iterable[ItemT], time: Callable[[ItemT], int]) -> tuple[Iterator[ItemT], int]:
    items = iter(items)
    first = list(islice(items, _SAMPLE))
    steps = [abs(later - earlier) for earlier, later in pairwise(map(time, first))]
    return chain(first, items), median_low(steps) if steps else 0
