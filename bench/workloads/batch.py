"""A batch job that always does the same work: batch.py ROUNDS BYTES_TO_CHECKSUM."""

import json
import random
import re
import sys
import zlib
from collections import Counter

rounds, checked_bytes = map(int, sys.argv[1:])
chance = random.Random(1)
block = bytes(checked_bytes)
for _ in range(rounds):
    orders = [{"id": chance.randrange(10**6), "item": f"item-{chance.randrange(50)}",
               "price": chance.random()} for _ in range(300)]
    text = json.dumps(sorted(orders, key=lambda order: str(order["item"])))
    Counter(re.findall(r"item-\d+", text)).most_common(5)
    json.loads(text)
    zlib.crc32(block)
