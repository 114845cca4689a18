"""Search: a trigram index proposes entries, and each is then read to see whether it really matches."""

from agents.store.search.hits import Filters, Hit, find
from agents.store.search.index import purge, rebuild

__all__ = ["Filters", "Hit", "find", "purge", "rebuild"]
