"""Reading the blocks that the index holds."""

import sqlite3
from collections.abc import Collection, Iterator

from ccfind.index.blocks import Block, Damaged, Lane


class StoredBlocks:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def with_text(self, block: int) -> tuple[int, Block] | None:
        """None if it has been replaced or removed."""
        query = "SELECT text, lane, packed FROM blocks JOIN contents USING (block) WHERE block = ?"
        found = self.database.execute(query, (block,)).fetchone()
        return (found[0], Block.unpack(*found[1:])) if found else None

    def block(self, block: int) -> Block:
        if not (found := self.with_text(block)):
            raise Damaged("a block is missing")
        return found[1]

    def lane(self, text: int, lane: int, start: int = 0, backwards: bool = False) -> Iterator[Block]:
        """The blocks of one lane that hold message `start` or a later one."""
        query = "SELECT block FROM blocks WHERE text = ? AND lane = ? AND last_message >= ? ORDER BY block"
        blocks = self.database.execute(query, (text, lane, start)).fetchall()
        return (self.block(block) for (block,) in (reversed(blocks) if backwards else blocks))

    def by_text(self, blocks: Collection[int] | None, lanes: Collection[int]) -> dict[int, list[int]]:
        """These and the blocks that the word index lacks, or for None all: of each text, prompts first."""
        unworded = f"SELECT item FROM unworded WHERE part <= {max(Lane)}"
        wanted = (
            "1"
            if blocks is None
            else f"block IN (SELECT value FROM json_each('{[*blocks]}') UNION {unworded})"
        )
        found: dict[int, list[int]] = {}
        query = f"SELECT text, lane, block FROM blocks WHERE {wanted} ORDER BY lane, block"
        for text, lane, block in self.database.execute(query):
            if lane in lanes:
                found.setdefault(text, []).append(block)
        return found
