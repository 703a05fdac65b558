"""Classic job shops, whose first schedule is not the best."""

from random import Random

import goap


def job_shop(orders, machines):
    random, shop = Random(1), goap.ShopBuilder(objective="makespan")
    for order in range(orders):
        route = random.sample(range(machines), machines)
        shop.order(f"o{order}", [(f"m{n}", random.randint(1, 99)) for n in route])
    return shop.build()
