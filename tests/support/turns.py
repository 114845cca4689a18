"""Turns in Venue's own shape, and a way to put them in a session as they are."""

import secrets


def user(text):
    return {"role": "user", "content": text}


def said(text, **more):
    return {"role": "assistant", "content": text, **more}


def calls(*made, **more):
    listed = [{"id": id_, "name": name, "arguments": arguments} for id_, name, arguments in made]
    return {"role": "assistant", "toolCalls": listed, **more}


def result(id_, text, name="fare"):
    failed = {"isError": True} if text.startswith("Error:") else {}
    return {"role": "tool", "id": id_, "name": name, "content": text, **failed}


def exchange(id_, name, arguments, text):
    return [calls((id_, name, arguments)), result(id_, text, name)]


def stored(venue, turns, agent=None, **setup):
    """A new recorded session that holds exactly those turns, with any `system` and `tools`."""
    seed = venue.load([user(secrets.token_hex(4))], agent)
    made = venue.run("session/fork", **seed, at=0, append=turns, **setup)
    venue.run("agent/delete-session", **seed)
    return made


FARE = [user("Fare to Oban?"), *exchange("f1", "fare", {"to": "Oban"}, "31 pounds"), said("It is 31")]
