"""A shopping cart. All prices are in cents."""


def total(prices: list[int]) -> int:
    return sum(prices)
