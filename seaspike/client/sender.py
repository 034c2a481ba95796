"""Sending: a window of messages in flight, each kept until it has its answer."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import dataclass

import orjson
from websockets.asyncio.client import ClientConnection

from seaspike.bell import Bell
from seaspike.client.link import Link, Query, write
from seaspike.client.messages import Packet
from seaspike.client.problems import Refusal, Result, Retries, error_from, log
from seaspike.errors import LimitError, SeaspikeError, SettingError

WINDOW_BYTES = 64 << 20
WRITE_BYTES = 1 << 20


@dataclass(eq=False, slots=True)
class _Slot:
    packet: Packet
    answer: Result | None = None


class Sender:
    """One pass over a source of packets.

    A slot stays in ``_held``, in the source's order, until its answer has been yielded. While
    it has no answer it is also in either ``_unsent`` or ``_on_wire``. The
    service answers a connection's messages in order, so replies need no id to find their slots.
    """

    def __init__(self, link: Link, path: str, query: Query, window: int, retries: Retries) -> None:
        self._link, self._path, self._query = link, path, query
        self._window, self._retries = window, retries
        self._held: deque[_Slot] = deque()
        self._held_bytes = 0
        self._unsent: deque[_Slot] = deque()
        self._on_wire: deque[_Slot] = deque()
        self._resend_at = 0.0
        self._under_way = False
        self._room, self._to_send, self._to_yield = Bell(), Bell(), Bell()

    async def results(self, packets: AsyncGenerator[Packet, None]) -> AsyncGenerator[Result, None]:
        """One answer for each packet, in order. A source that fails has its earlier ones first."""
        reading = asyncio.create_task(self._admit(packets))
        delivering = asyncio.create_task(self._deliver())
        for task in reading, delivering:
            task.add_done_callback(lambda _: self._to_yield.ring())
        try:
            while self._held or not reading.done():
                if self._held and (answer := self._held[0].answer) is not None:
                    self._held_bytes -= len(self._held.popleft().packet.samples)
                    self._room.ring()
                    yield answer
                elif delivering.done():
                    delivering.result()
                else:
                    await self._to_yield
            reading.result()
        finally:
            reading.cancel()
            delivering.cancel()
            await asyncio.gather(reading, delivering, return_exceptions=True)

    async def _admit(self, packets: AsyncGenerator[Packet, None]) -> None:
        async with aclosing(packets):
            async for packet in packets:
                slot = _Slot(packet)
                self._held.append(slot)
                self._held_bytes += len(packet.samples)
                self._unsent.append(slot)
                self._to_send.ring()
                while len(self._held) >= self._window or self._held_bytes >= WINDOW_BYTES:
                    await self._room

    async def _deliver(self) -> None:
        """Keep a connection up, and start each new one with all that is still unanswered."""
        while True:
            self._on_wire.clear()
            self._unsent = deque(slot for slot in self._held if slot.answer is None)
            if not self._unsent:
                self._retries.progressed()
                await self._to_send
                continue
            try:
                await self._converse(self._unsent[0].packet.layout)
            except LimitError as error:
                if not self._on_wire:
                    raise
                # The service hung up on one of these for its size, so the largest is too large.
                slot = max(self._on_wire, key=lambda slot: len(slot.packet.samples))
                problem = {"code": error.code, "detail": str(error), "retryable": False}
                self._settle(slot, {"error": problem | {"id": slot.packet.header["id"]}})
            except SeaspikeError as error:
                await self._retries.pause(error)

    async def _converse(self, layout: Query) -> None:
        """Use one connection until it fails, or until only frames of another layout are left."""
        async with self._link.socket(self._path, {**self._query, **layout}) as socket:
            self._retries.reached()
            writing = asyncio.create_task(self._write(socket, layout))
            reading = asyncio.create_task(self._read(socket))
            try:
                done, _ = await asyncio.wait((writing, reading), return_when="FIRST_COMPLETED")
                done.pop().result()
            finally:
                writing.cancel()
                reading.cancel()
                await asyncio.gather(writing, reading, return_exceptions=True)

    async def _write(self, socket: ClientConnection, layout: Query) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            if not self._unsent:
                await self._to_send
            elif (wait_s := self._resend_at - clock()) > 0:
                await asyncio.sleep(wait_s)
            elif self._unsent[0].packet.layout == layout:
                await write(socket, self._take_unsent(layout))
            elif self._on_wire:
                await self._to_send
            else:
                return

    def _take_unsent(self, layout: Query) -> Iterator[tuple[bytes, bytes]]:
        """The header and samples of as many as make one write."""
        size = 0
        while self._unsent and self._unsent[0].packet.layout == layout and size < WRITE_BYTES:
            self._on_wire.append(slot := self._unsent.popleft())
            size += len(slot.packet.samples)
            yield orjson.dumps(slot.packet.header), slot.packet.samples

    async def _read(self, socket: ClientConnection) -> None:
        while True:
            reply = orjson.loads(await socket.recv(decode=False))
            if "error" not in reply:
                self._settle(self._on_wire.popleft(), reply)
                continue
            error = error_from(reply["error"])
            if not self._on_wire or (isinstance(error, SettingError) and not self._under_way):
                raise error  # the fault is the call's, not one message's
            if reply["error"]["retryable"]:
                self._send_again(self._on_wire.popleft(), self._retries.delay(error))
            else:
                self._settle(self._on_wire.popleft(), reply)

    def _settle(self, slot: _Slot, answer: Result) -> None:
        if "error" in answer:
            answer = Refusal(answer)
            log.warning("%s was refused: %s", slot.packet.header["id"], answer["error"]["detail"])
        slot.answer, self._under_way = answer, True
        self._retries.progressed()
        self._to_yield.ring()
        if self._unsent:
            self._to_send.ring()

    def _send_again(self, slot: _Slot, delay_s: float) -> None:
        """Hold back all sending for a while, then go on from the oldest unanswered message."""
        unsent = {slot, *self._unsent}
        self._unsent = deque(held for held in self._held if held in unsent)
        self._resend_at = asyncio.get_running_loop().time() + delay_s
        self._to_send.ring()
