import pytest

import goap


@pytest.fixture
def day_shop():
    """A mill and a lathe that work 08:00 to 16:00 from Monday 4 January 2027."""

    def day_shop(**settings):
        builder = goap.ShopBuilder(start="2027-01-04 08:00", **settings)
        builder.shift("day", "Mon-Fri", "08:00", "16:00")
        return builder.resource("mill", calendar="day").resource("lathe", calendar="day")

    return day_shop
