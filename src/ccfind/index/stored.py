"""Reading the blocks that the index holds."""

import sqlite3
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence

from ccfind.index.blocks import ALL, WINDOW, Block, Damaged, Lane, Run, decompress


class StoredBlocks:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def with_text(self, block: int) -> tuple[int, Block] | None:
        """Return a block's text id and the block, or None if it has been replaced or removed."""
        query = "SELECT text, lane, packed FROM blocks JOIN contents USING (block) WHERE block = ?"
        found = self.database.execute(query, (block,)).fetchone()
        return (found[0], Block.unpack(*found[1:])) if found else None

    def block(self, block: int) -> Block:
        if not (found := self.with_text(block)):
            raise Damaged("a block is missing")
        return found[1]

    def lane(
        self, text_id: int, lane: int, wanted: Sequence[int] = ALL, backwards: bool = False
    ) -> Iterator[Block]:
        """Yield the blocks of one lane that may hold any of the `wanted` messages, which must be sorted."""
        blocks = self.holding(text_id, lane, wanted)
        return map(self.block, reversed(blocks) if backwards else blocks)

    def holding(self, text_id: int, lane: int, wanted: Sequence[int]) -> list[int]:
        """Return the numbers of the blocks of one lane that may hold any of the `wanted` messages."""
        query = "SELECT block, last_message FROM blocks WHERE text = ? AND lane = ? ORDER BY block"
        blocks, first = [], 0
        for block, last in self.database.execute(query, (text_id, lane)):
            if (place := bisect_left(wanted, first)) < len(wanted) and wanted[place] <= last:
                blocks.append(block)
            first = last - WINDOW
        return blocks

    def runs(self, text_id: int) -> list[Run]:
        import json

        query = "SELECT packed FROM blocks JOIN runs USING (block) WHERE text = ? AND lane = ?"
        rows = self.database.execute(query, (text_id, Lane.TOOLS))
        return [run for (packed,) in rows for run in json.loads(decompress(packed))]

    def length(self, text_id: int) -> int:
        query = "SELECT coalesce(max(last_message) + 1, 0) FROM blocks WHERE text = ?"
        return int(self.database.execute(query, (text_id,)).fetchone()[0])

    def size_of(self, text_id: int, last_lane: Lane = Lane.TOOLS) -> int:
        query = "SELECT total(size) FROM blocks WHERE text = ? AND lane <= ?"
        return int(self.database.execute(query, (text_id, last_lane)).fetchone()[0])

    def by_text(self, blocks: Collection[int] | None, lanes: Collection[int]) -> dict[int, list[int]]:
        """Group block numbers by text id, prompts first.

        The result has `blocks` and every block whose words are not indexed yet, or all blocks for None.
        """
        unindexed = f"SELECT item FROM unindexed WHERE part <= {max(Lane)}"
        wanted = (
            "1" if blocks is None else f"block IN ({','.join(map(str, blocks))}) OR block IN ({unindexed})"
        )
        found: dict[int, list[int]] = {}
        query = f"SELECT text, lane, block FROM blocks WHERE {wanted} ORDER BY lane, block"
        for text_id, lane, block in self.database.execute(query):
            if lane in lanes:
                found.setdefault(text_id, []).append(block)
        return found
