"""One model call, from the program to the provider and back, with its stops on the way."""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from agents import jsontext
from agents.formats.wire.events import error_text
from agents.harness.turns import Turn
from agents.harness.world import now_ms
from agents.models.proxy import Held
from agents.proxy import upstream
from agents.proxy.client import Client, HungUp
from agents.runtime.recording import backlog, following, holding, recorder, replies, stops
from agents.runtime.recording.recorder import ModelCall
from agents.runtime.recording.replies import Answer

# A reply that comes sooner is stored together with its request, in one write.
_SHOW_AFTER_S = 0.1
_STREAM = [("content-type", "text/event-stream")]


@dataclass
class Exchange:
    client: Client
    call: ModelCall
    url: str
    chunks: list[bytes]
    watched: bool  # By a breakpoint or a replay.
    answer: Answer = field(default_factory=Answer)
    relayed: bool = False  # The client has had the answer's bytes as they came.
    source: str | None = None
    original: Turn | None = None  # The model's reply, where a person wrote another.
    ended: int | None = None
    recorded: bool = False

    async def run(self) -> None:
        try:
            async with self.client.present():
                await self._get_answer()
            self._record()
            await backlog.make_room()
            await self._deliver()
        except HungUp:
            self.answer.fault = "The client hung up"
        except asyncio.CancelledError:
            self.answer.fault = "Venue stopped during this call"
            raise
        finally:
            self._record()

    async def _get_answer(self) -> None:
        call, arrival = self.call, stops.Arrival()
        if self.watched:
            tried = self.client.headers.get("x-stainless-retry-count")
            retry = None if tried is None else tried != "0"
            decided = await recorder.do(call, lambda: stops.on_arrival(call, retry))
            if decided is None and call.key.replay and not call.key.replay["live"]:
                return self._refuse(
                    "this request could not be compared with the recording, so it went nowhere"
                )
            arrival = decided or arrival
        if arrival.reply:
            return self._write(arrival.reply, replies.REPLAYED)
        if arrival.held and await self._hold(arrival.held):
            return None
        await self._ask_provider(arrival.watch)
        if arrival.watch is not None and not self.relayed:
            answer = self.answer
            if held := await recorder.do(call, lambda: stops.on_response(call, answer)):
                await self._hold(held)
        return None

    async def _hold(self, held: Held) -> bool:
        """Wait for a person. Returns whether the call has its answer."""
        if held.response:
            self.original = held.detail["assistant"]
        self.recorded = True  # If the client hangs up, a retry may take its place.
        async with self._kept_alive(_STREAM, at_once=True):
            outcome = await holding.wait(self.call, held)
        self.recorded = False
        if outcome is None:
            self.recorded = True
            self._refuse("this call's session was deleted while it was held")
        elif outcome.get("assistant"):
            self._write(outcome["assistant"], outcome["source"])
        elif held.on == "response" and not held.response:
            self._write(held.detail["assistant"], replies.REPLAYED)
        elif held.on == "response":
            self.answer, self.original = self.answer if self.ended else stops.held_answer(held), None
        else:
            self.call.started = now_ms()
            self.call.edited = outcome.get("request") and jsontext.encode(outcome["request"])
            return False
        return True

    def _kept_alive(self, headers: list[tuple[str, str]], at_once: bool) -> AbstractAsyncContextManager[None]:
        streaming = self.call.reading.fields.get("stream")
        return self.client.kept_alive(self.call.codec, headers, at_once) if streaming else nullcontext()

    def _write(self, reply: Turn, source: str) -> None:
        reading = self.call.reading
        self.answer, self.source = (
            replies.written(self.call.codec, reply, reading.fields, reading.setup),
            source,
        )

    def _refuse(self, message: str) -> None:
        self.answer = replies.refusal(self.call.codec, 400, message)

    async def _ask_provider(self, watch: dict[str, Any] | None) -> None:
        call, client, answer, pieces = self.call, self.client, self.answer, []
        if call.codec.name == "openai-responses" and await asyncio.to_thread(following.may_be_needed, call):
            call.edited = await recorder.do(call, lambda: following.spelled_out(call)) or call.edited
        showing = asyncio.get_running_loop().call_later(
            _SHOW_AFTER_S, recorder.later, call, lambda: recorder.show(call)
        )
        try:
            async with upstream.send(client, self.url, self.chunks, call.edited) as response:
                answer.status, answer.headers = response.status_code, upstream.headers_of(response)
                succeeded = response.is_success
                may_stop = watch is not None and not (watch.get("error") and succeeded)
                # Down a stream that is already open, only more events can go.
                fits = succeeded and answer.streamed and "content-encoding" not in response.headers
                self.relayed = not may_stop and (fits or not client.begun)
                if self.relayed and not client.begun:
                    await client.begin(answer.status, answer.headers)
                waits = fits and not self.relayed
                async with (
                    self._kept_alive(upstream.unframed(answer.headers), False) if waits else nullcontext()
                ):
                    async for piece in response.aiter_raw():
                        pieces.append(piece)
                        if self.relayed:
                            await client.write(piece)
        except upstream.Failure as failure:
            answer.fault = upstream.explain(failure, answered=answer.status is not None)
        finally:
            showing.cancel()
            answer.body, self.ended = b"".join(pieces), now_ms()
            self.answer = upstream.decoded(answer)

    def _record(self) -> None:
        if not self.recorded:
            self.recorded = True
            call, answer, ended = self.call, replace(self.answer), self.ended or now_ms()
            recorder.later(call, lambda: recorder.record(call, answer, ended, self.source, self.original))

    async def _deliver(self) -> None:
        client, answer, rest = self.client, self.answer, b""
        if client.begun and not self.relayed:
            rest = self._as_events()
        elif not client.begun and answer.status:
            if not answer.fault:
                return await client.respond(answer.status, answer.headers, answer.body)
            await client.begin(answer.status, answer.headers)
            rest = answer.body
        if not answer.fault or (client.begun and not answer.status):
            return await client.write(rest, more=False)
        if rest:
            await client.write(rest)
        return await client.cut()

    def _as_events(self) -> bytes:
        """The answer for a client whose stream was opened while it waited."""
        answer, codec = self.answer, self.call.codec
        if answer.status and answer.status < 300 and answer.streamed:
            return answer.body
        (first, *_) = replies.read(codec, answer)
        if not first.get("isError"):
            return b"".join(codec.write_stream(first, first.get("model", "")))
        message = first["raw"]["error"]
        with suppress(jsontext.BadJson):
            message = error_text(jsontext.parse(answer.body))
        return codec.error_event(answer.status or 502, message)
