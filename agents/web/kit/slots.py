"""Places in the pages that features add to, and the inspector's panels."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from django.http import HttpRequest, QueryDict

from agents.models import Agent, Session

# Besides `request`, what each slot's template sees:
Slot = Literal[
    "head",  # Every page, for scripts and stylesheets.
    "nav",  # Every page.
    "banner",  # Every page.
    "tips",  # Further cards among the demo's, on the home page.
    "ways-in",  # Cards for the ways to get an agent in.
    "agent-actions",  # agent
    "agent",  # agent: sections of its page.
    "session-actions",  # agent, session
    "session-menu",  # agent, session: entries of the menu beside those.
    "session-notices",  # agent, session: above the transcript.
    "transcript-foot",  # agent, session
    "outline-head",  # agent, session
    "outline-foot",  # agent, session
    "turn-actions",  # agent, session, index, turn
    "record-actions",  # agent, session, index, turn: on a compaction's card.
    "compact",  # agent, session: in the Compact dialog's form.
    "step-actions",  # agent, session: beside the Step button, in its form.
    "result-actions",  # agent, session, job: under a step's outcome.
]
Context = dict[str, Any]
Supplier = Callable[[Context], Context | None]


@dataclass(frozen=True)
class Filling:
    template: str
    supply: Supplier | None
    order: int


FILLINGS: dict[str, list[Filling]] = {}


def fill(slot: Slot, template: str, supply: Supplier | None = None, order: int = 50) -> None:
    """`supply` gets the page's context and returns more for the template, or None to leave it out."""
    FILLINGS[slot] = sorted(
        [*FILLINGS.get(slot, []), Filling(template, supply, order)], key=lambda filling: filling.order
    )


@dataclass(frozen=True)
class Place:
    """Where the user is in the workbench."""

    request: HttpRequest
    agent: Agent
    session: Session | None
    turn: int | None  # The index of the turn in hand.

    @property
    def query(self) -> QueryDict:
        return self.request.GET


Draw = Callable[[Place], Context | Awaitable[Context]]
D = TypeVar("D", bound=Draw)


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    template: str
    draw: Draw  # A plain function runs on a store thread.
    order: int = 50
    follows_turn: bool = False  # It is drawn again when another turn is taken in hand.
    listed: bool = True  # Otherwise its switch appears only once something has opened it.
    needs_session: bool = True


PANELS: dict[str, Panel] = {}


def panel(name: str, title: str, template: str, **options: Any) -> Callable[[D], D]:
    """Declare `draw(place)`, which returns the template's context. `?panel=<name>` opens it."""

    def declare(draw: D) -> D:
        PANELS[name] = Panel(name, title, template, draw, **options)
        return draw

    return declare
