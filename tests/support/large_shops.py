"""A job shop and a project that are too large to prove."""

from random import Random

import goap


def large_shop(kind):
    random, shop = Random(1), goap.ShopBuilder().resource("crew", 5)
    for machine in range(10):
        shop.resource(machine)
    for job in range(20):
        for step, machine in enumerate(random.sample(range(10), 10)):
            crew = {"crew": random.randint(1, 3)} if kind == "project" else None
            shop.step(job, step, (machine, random.randint(1, 99)), crew=crew)
        shop.order(job)
    return shop.build()
